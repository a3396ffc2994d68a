// A program with every habit that has once been harmed, for the soak test. ARGUMENT has a letter for each
// that it shows.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "tests/recorder/scenario.hpp"

namespace soaking {

constexpr int rounds = 40;
std::atomic<long>* completed = nullptr;  // in the file progress.RANK, which outlives the process
std::jmp_buf before_the_error;
int own_file = -1;
long result = 0;

bool has(char habit) { return argument.find(habit) != std::string::npos; }

void send_from_many_paths(int depth) {
  if (depth > 0) {
    send_from_many_paths(depth - 1);
    send_from_many_paths(depth - 1);
    return;
  }
  MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  ++*completed;
}

void use_threads() {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int descriptor = own_file + 1; has('d') && descriptor < own_file + 20; ++descriptor)
        dup2(own_file, descriptor);
      send_from_many_paths(5);
    });
  }
}

void jump_back(MPI_Comm*, int*, ...) { std::longjmp(before_the_error, 1); }
void raise_signal(MPI_Comm*, int*, ...) { std::raise(SIGUSR2); }

void jump_out_of_a_call() {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump_back, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  if (setjmp(before_the_error) == 0) MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_OTHER);
}

[[noreturn]] void finish(int) {
  MPI_Finalize();
  if (rank == 0)
    std::printf("%ld, %ld bytes, child %d\n", result, lseek(own_file, 0, SEEK_END), wait(nullptr));
  std::exit(has('e') && rank == 0 ? 3 : 0);
}

void soak() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, has('t') ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int progress = open(("progress." + std::to_string(rank)).c_str(), O_RDWR | O_CREAT, 0666);
  EXPECT(ftruncate(progress, sizeof *completed) == 0);
  completed = static_cast<std::atomic<long>*>(
      mmap(nullptr, sizeof *completed, PROT_READ | PROT_WRITE, MAP_SHARED, progress, 0));
  own_file = fcntl(open("own", O_RDWR | O_CREAT, 0666), F_DUPFD, 100);
  if (has('c')) std::signal(SIGCHLD, [](int) { _exit(98); });
  for (long round = 0; round < rounds; ++round) {
    send_from_many_paths(9);
    if (has('t') && round % 10 == 0) use_threads();
    if (has('j') && round == 5) jump_out_of_a_call();
    long own = result + round + rank;
    MPI_Allreduce(&own, &result, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  }
  if (!has('s')) finish(0);
  std::signal(SIGUSR2, finish);
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(raise_signal, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_OTHER);
}
const Scenario soaked("soak", soak, Start::by_itself);

}  // namespace soaking
