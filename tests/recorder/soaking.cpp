// A program with every habit that has once been harmed, for the soak test. ARGUMENT has a letter for each
// that it shows.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>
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

// Each is smaller than the last, lies between guards, and is unmapped when it ends.
void use_a_fiber(long round) {
  constexpr std::size_t page = 1 << 16, slot_bytes = (rounds + 3) * page;
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  static char* const slot = static_cast<char*>(mmap(nullptr, slot_bytes, PROT_NONE, flags, -1, 0));
  const std::size_t bytes = (rounds - round) * page;
  ucontext_t scheduler, fiber;
  getcontext(&fiber);
  fiber.uc_stack = {mmap(slot + page, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0), 0, bytes};
  fiber.uc_link = &scheduler;
  const auto task = [](int unused_bytes) {
    *static_cast<volatile char*>(alloca(unused_bytes)) = 0;
    send_from_many_paths(3);
  };
  makecontext(&fiber, reinterpret_cast<void (*)()>(+task), 1, static_cast<int>(bytes - page / 2));
  swapcontext(&scheduler, &fiber);
  EXPECT(mmap(slot, slot_bytes, PROT_NONE, flags | MAP_FIXED, -1, 0) == slot);
}

// Its constructor waits for a thread that calls MPI. A failure to load another must still be told afterwards.
void use_a_plugin() {
  const std::string folder(program, std::strrchr(program, '/'));
  void* plugin = dlopen((folder + "/sending_plugin.so").c_str(), RTLD_NOW);
  EXPECT(plugin != nullptr);
  ++*completed;
  EXPECT(dlopen("./absent.so", RTLD_NOW) == nullptr);
  send_from_many_paths(1);
  EXPECT(dlerror() != nullptr && dlclose(plugin) == 0);
}

// As much as is left of the small disk if the recorder takes under half of it.
void save_results() {
  const std::vector<char> data(1 << 20);
  const int file = open(("disk/results." + std::to_string(rank)).c_str(), O_WRONLY | O_CREAT, 0666);
  EXPECT(std::cmp_equal(write(file, data.data(), data.size()), data.size()));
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
  if (has('r')) save_results();
  if (rank == 0)
    std::printf("%ld, %ld bytes, child %d\n", result, lseek(own_file, 0, SEEK_END), wait(nullptr));
  std::exit(has('e') && rank == 0 ? 3 : 0);
}

void soak() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr,
                  has('t')   ? MPI_THREAD_MULTIPLE
                  : has('p') ? MPI_THREAD_SERIALIZED
                             : MPI_THREAD_SINGLE,
                  &level);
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
    if (has('f')) use_a_fiber(round);
    if (has('p') && round % 4 == 0) use_a_plugin();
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
