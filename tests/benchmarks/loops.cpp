// loops NAME ROUNDS: times one loop of MPI calls. Rank 0 prints its figures on one line.
//
// A machine's speed, and the latency between two of its cores, can change twofold from one run to the next.
// So short stretches of the loop take turns with stretches that go round the tracer, straight to Open MPI.

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

const auto world = MPI_COMM_WORLD;
int rank = 0;
int ranks = 0;
long rounds = 0;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

#define CALLS(X) X(Send) X(Recv) X(Isend) X(Irecv) X(Iprobe) X(Waitall) X(Allreduce) X(Comm_rank)

struct Calls {
#define MEMBER(name) decltype(&MPI_##name) name = MPI_##name;  // NOLINT(bugprone-macro-parentheses)
  CALLS(MEMBER)
};

Calls direct_calls() {
  void* library = dlopen("libmpi.so.40", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) std::abort();
#define LOOK_UP(name) reinterpret_cast<decltype(&MPI_##name)>(dlsym(library, "PMPI_" #name)),
  return {CALLS(LOOK_UP)};
}

struct Timing {
  double traced = 0, direct = 0;  // seconds
  long calls = 0;                 // in each of the two
};

template <class Round>
Timing time_rounds(int calls_in_round, Round round) {
  constexpr long rounds_in_turn = 2000;
  const Calls traced;
  const Calls direct = direct_calls();
  Timing timing{.calls = rounds * calls_in_round};
  for (long first = 0; first < rounds; first += rounds_in_turn) {
    for (const Calls* mpi : {&direct, &traced}) {
      const double start = now();
      for (long count = first; count < std::min(first + rounds_in_turn, rounds); ++count) round(*mpi, count);
      (mpi == &direct ? timing.direct : timing.traced) += now() - start;
    }
  }
  return timing;
}

Timing null_send() {
  return time_rounds(
      1, [](const Calls& mpi, long count) { mpi.Send(&count, 1, MPI_LONG, MPI_PROC_NULL, 0, world); });
}

Timing failed_probe() {
  int found = 0;
  return time_rounds(1, [&](const Calls& mpi, long) { mpi.Iprobe(0, 0, world, &found, MPI_STATUS_IGNORE); });
}

Timing query() {
  int own = 0;
  return time_rounds(1, [&](const Calls& mpi, long) { mpi.Comm_rank(world, &own); });
}

// Each bit of the count chooses one of two calls, so no two rounds have the same call path.
[[gnu::noinline]] void descend(const Calls& mpi, long count, int depth) {
  if (depth == 0) {
    mpi.Send(&count, 1, MPI_LONG, MPI_PROC_NULL, 0, world);
  } else if (count % 2 == 0) {
    descend(mpi, count / 2, depth - 1);
    asm volatile("nop");
  } else {
    descend(mpi, count / 2, depth - 1);
    asm volatile("nop; nop");
  }
}

Timing many_paths() {
  return time_rounds(1, [](const Calls& mpi, long count) { descend(mpi, count, 16); });
}

Timing ping_pong() {
  return time_rounds(2, [](const Calls& mpi, long value) {
    if (rank == 0) mpi.Send(&value, 1, MPI_LONG, 1, 0, world);
    mpi.Recv(&value, 1, MPI_LONG, 1 - rank, 0, world, MPI_STATUS_IGNORE);
    if (rank == 1) mpi.Send(&value, 1, MPI_LONG, 0, 0, world);
  });
}

Timing halo() {
  double edges[4][16] = {};
  const int neighbours[2] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
  return time_rounds(6, [&](const Calls& mpi, long sum) {
    MPI_Request requests[4];
    for (const int side : {0, 1})
      mpi.Irecv(edges[side], 16, MPI_DOUBLE, neighbours[side], side, world, requests + side);
    for (const int side : {0, 1})
      mpi.Isend(edges[2 + side], 16, MPI_DOUBLE, neighbours[1 - side], side, world, requests + 2 + side);
    mpi.Waitall(4, requests, MPI_STATUSES_IGNORE);
    mpi.Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_MAX, world);
  });
}

Timing two_threads() {
  Timing other;
  std::thread thread([&] { other = null_send(); });
  const Timing own = null_send();
  thread.join();
  return {(own.traced + other.traced) / 2, (own.direct + other.direct) / 2, own.calls};
}

// Messages to itself, on each of the communicators in turn, while other receives wait for nothing.
template <int communicator_count, int outstanding>
Timing self_messages() {
  std::vector<MPI_Comm> comms(communicator_count + 1);
  std::vector<MPI_Request> waiting(outstanding);
  long in = 0;
  for (MPI_Comm& comm : comms) MPI_Comm_dup(world, &comm);
  for (MPI_Request& request : waiting) MPI_Irecv(&in, 1, MPI_LONG, 0, 0, comms.back(), &request);
  const Timing result = time_rounds(3, [&](const Calls& mpi, long count) {
    MPI_Request requests[2];
    mpi.Irecv(&in, 1, MPI_LONG, 0, 0, comms[count % communicator_count], requests);
    mpi.Isend(&count, 1, MPI_LONG, 0, 0, comms[count % communicator_count], requests + 1);
    mpi.Waitall(2, requests, MPI_STATUSES_IGNORE);
  });
  for (MPI_Request& request : waiting) MPI_Cancel(&request);
  MPI_Waitall(outstanding, waiting.data(), MPI_STATUSES_IGNORE);
  return result;
}

// Does nothing but read the clock for ROUNDS times 0.1 s, and sums the jumps: the time that was taken from
// it. A "call" is a microsecond. The median stretch counts, which leaves out other processes' bursts.
Timing detours() {
  constexpr double shortest = 300e-9, stretch = 0.1;
  std::vector<double> taken(rounds);
  for (double& sum : taken) {
    for (double last = now(), end = last + stretch; last < end;) {
      const double before = std::exchange(last, now());
      if (last - before > shortest) sum += last - before;
    }
  }
  std::ranges::sort(taken);
  return {.traced = taken[taken.size() / 2], .calls = 100'000};
}

long peak_kibibytes() {
  std::ifstream status("/proc/self/status");
  long value = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> value;
  }
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Timing (*)()> loops = {{"null_send", null_send},
                                                     {"failed_probe", failed_probe},
                                                     {"query", query},
                                                     {"many_paths", many_paths},
                                                     {"ping_pong", ping_pong},
                                                     {"halo", halo},
                                                     {"detours", detours},
                                                     {"two_threads", two_threads},
                                                     {"self", self_messages<1, 0>},
                                                     {"self_10000_requests", self_messages<1, 10'000>},
                                                     {"self_1000_communicators", self_messages<1000, 0>}};
  const auto loop = argc == 3 ? loops.find(argv[1]) : loops.end();
  if (loop == loops.end()) return 2;
  rounds = std::atol(argv[2]);
  int level = 0;
  const double start = now();
  MPI_Init_thread(&argc, &argv, loop->second == two_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &level);
  const double init = now() - start;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  MPI_Barrier(world);
  const Timing timing = loop->second();
  const long memory = peak_kibibytes();
  const double end = now();
  MPI_Finalize();
  if (rank == 0) {
    const double per_call = (timing.traced - timing.direct) * 1e9 / static_cast<double>(timing.calls);
    std::printf("figures %f %f %ld %f %f\n", per_call, init, memory, end, timing.direct);
  }
}
