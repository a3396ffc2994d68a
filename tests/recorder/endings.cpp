// Programs that end badly, run long, or do unusual things to their process.

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "tests/recorder/scenario.hpp"

namespace endings {

const auto world = MPI_COMM_WORLD;
int value = 0;

void pass_around(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    int in[4];
    MPI_Request request;
    M(Irecv, in, 4, MPI_INT, previous_rank(), 0, world, &request);
    M(Send, &value, 1, MPI_INT, next_rank(), 0, world);
    count_message(sizeof value);
    M(Wait, &request, MPI_STATUS_IGNORE);
  }
}

void busy_calls(long count) {
  for (long call = 0; call < count; ++call) M(Send, &value, 1, MPI_INT, MPI_PROC_NULL, 0, world);
}

// A number in the file progress.RANK, which outlives the process.
long& progress() {
  const int file = open(("progress." + std::to_string(rank)).c_str(), O_RDWR | O_CREAT, 0666);
  EXPECT(ftruncate(file, sizeof(long)) == 0);
  return *static_cast<long*>(mmap(nullptr, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
}

const Scenario ring("ring", [] {
  pass_around(20);
  busy_calls(argument.empty() ? 0 : std::stol(argument));
  pass_around(20);
  M(Barrier, world);
  std::printf("rank %d of %d has its result\n", rank, ranks);
});

// Counts its completed sends until it is killed or has done ARGUMENT of them.
const Scenario counting("count", [] {
  volatile long& completed = progress();
  for (const long last = std::stol(argument); completed < last;) {
    if (completed % 5000 == 0) MPI_Barrier(world);
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world);
    completed = completed + 1;
  }
});

const Scenario ending("end", [] {
  pass_around(100);
  M(Barrier, world);
  if (rank != 1) M(Recv, &value, 1, MPI_INT, 1, 9, world, MPI_STATUS_IGNORE);
  usleep(argument == "kill" ? 300'000 : 50'000);  // a copied journal is a tenth of a second behind
  if (argument == "abort") MPI_Abort(world, 7);
  if (argument == "exit") std::exit(7);
  std::raise(argument == "segfault" ? SIGSEGV : argument == "terminate" ? SIGTERM : SIGKILL);
});

// Five ranks hang in five ways, on a communicator that numbers them backwards.
const Scenario hang("hang", [] {
  MPI_Comm backwards;
  MPI_Request requests[2];
  M(Comm_split, world, 0, -rank, &backwards);
  const auto world_rank = [](int wanted) { return ranks - 1 - wanted; };
  progress() = 1;
  if (rank == 0) M(Recv, &value, 1, MPI_INT, world_rank(1), 0, backwards, MPI_STATUS_IGNORE);
  if (rank == 1) M(Ssend, &value, 1, MPI_INT, world_rank(2), 1, backwards);
  if (rank == 2) M(Barrier, backwards);
  M(Irecv, &value, 1, MPI_INT, world_rank(0), 2, backwards, requests);
  M(Irecv, &value, 1, MPI_INT, world_rank(1), 2, backwards, requests + 1);
  if (rank == 3) M(Waitall, 2, requests, no_statuses);
  for (int done = 0; !done;) M(Test, requests, &done, MPI_STATUS_IGNORE);
});

void finalize_in_exit_handler() {
  std::atexit([] {
    M(Finalize);
    write_ledger();
  });
  M(Initialized, &value);
  M(Init, nullptr, nullptr);
  M(Comm_rank, world, &rank);
  M(Comm_size, world, &ranks);
  pass_around(5);
}
const Scenario late_finalize("finalize_at_exit", finalize_in_exit_handler, Start::by_itself);

// Leaves its last words in a buffer, after the handler that finalizes.
void write_after_late_finalize() {
  std::atexit([] { std::fputs("last words", std::fopen("output", "w")); });
  std::atexit([] { MPI_Finalize(); });
  MPI_Init(nullptr, nullptr);
}
const Scenario last_words("write_after_late_finalize", write_after_late_finalize, Start::by_itself);

// Rank 0 has much to convert while rank 1 is already done, and fails.
void fail_after_finalize() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(world, &rank);
  busy_calls(rank == 0 ? 300'000 : 0);
  MPI_Finalize();
  EXPECT(wait(nullptr) < 0);
  std::exit(rank == 1 ? 3 : 0);
}
const Scenario failing("fail_after_finalize", fail_after_finalize, Start::by_itself);

const Scenario forking("fork", [] {
  pass_around(5);
  if (const pid_t child = fork(); child != 0) {
    EXPECT(waitpid(child, &value, 0) == child && value == 0);
  } else {
    for (int call = 0; call < 50'000; ++call) MPI_Initialized(&value);
    _exit(0);
  }
  EXPECT(std::system("exit 0") == 0);
  pass_around(5);
});

const Scenario file_limit("file_limit", [] {
  const rlimit limit{1 << 20, 1 << 20};
  setrlimit(RLIMIT_FSIZE, &limit);
  busy_calls(200'000);
});

void throw_error(MPI_Comm*, int*, ...) { throw std::runtime_error("from MPI"); }

// Unwinding of both kinds passes through the recorder's frames, or runs beside its unwinder.
const Scenario unwinding("unwind", [] {
  MPI_Errhandler handler;
  M(Comm_create_errhandler, throw_error, &handler);
  M(Comm_set_errhandler, world, handler);
  M(Errhandler_free, &handler);
  bool caught = false;
  try {
    M(Comm_call_errhandler, world, MPI_ERR_OTHER);
  } catch (const std::runtime_error&) {
    caught = true;
  }
  EXPECT(caught);
  std::thread([] {
    const std::string needs_cleaning_up(100, 'x');
    pthread_exit(nullptr);
  }).join();
  pass_around(5);
});

// The ledger leaves out what happens during the pause.
const Scenario pausing("pause", [] {
  MPI_Comm comm;
  pass_around(3);
  M(Pcontrol, 0);
  MPI_Comm_dup(world, &comm);
  for (int round = 0; round < 10; ++round)
    MPI_Sendrecv_replace(&value, 1, MPI_INT, next_rank(), 0, previous_rank(), 0, world, MPI_STATUS_IGNORE);
  M(Pcontrol, 1);
  M(Sendrecv_replace, &value, 1, MPI_INT, next_rank(), 0, previous_rank(), 0, comm, MPI_STATUS_IGNORE);
  count_message(sizeof value);
  M(Comm_free, &comm);
});

// Rank 1 polls for a message that rank 0 sends after 0.3 s.
const Scenario polling("poll", [] {
  MPI_Request request;
  M(Barrier, world);
  if (rank == 0) {
    usleep(300'000);
    M(Send, &value, 1, MPI_INT, 1, 0, world);
    return count_message(sizeof value);
  }
  M(Irecv, &value, 1, MPI_INT, 0, 0, world, &request);
  long rounds = 0;
  for (int done = 0; !done; ++rounds) {
    MPI_Iprobe(0, 1, world, &done, MPI_STATUS_IGNORE);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  count_call("MPI_Iprobe", rounds);
  count_call("MPI_Test", rounds);
});

// The two paths reach MPI_Barrier with the same return address and the same stack pointer.
void shared_helper() { M(Barrier, world); }
void first_caller() { shared_helper(); }
void second_caller() { shared_helper(); }
const Scenario paths("paths", [] {
  for (int round = 0; round < 9; ++round) round % 3 == 0 ? first_caller() : second_caller();
});

const Scenario sleep_and_rebind("sleep_and_rebind", [] {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  for (int round = 0; round < 10; ++round) {
    usleep(10'000);
    M(Comm_rank, world, &value);
  }
});

const Scenario steady("steady", [] {
  for (int step = 0; step < 300; ++step) {
    usleep(2000);
    pass_around(1);
  }
});

}  // namespace endings
