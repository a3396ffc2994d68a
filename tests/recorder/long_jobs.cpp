// Programs that run long, change as they go, or get stuck.

#include <unistd.h>

#include <array>
#include <chrono>
#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/recorder/scenario.hpp"

namespace long_jobs {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

const auto world = MPI_COMM_WORLD;
int value = 0;

// These programs are not optimized, and a report would say so of a loop through <chrono>.
void compute_for(std::chrono::nanoseconds time) {
  const long wanted_ns = time.count();
  timespec start{}, now{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  do clock_gettime(CLOCK_MONOTONIC, &now);
  while ((now.tv_sec - start.tv_sec) * 1'000'000'000 + now.tv_nsec - start.tv_nsec < wanted_ns);
}

// ARGUMENT is "STEPS CHEAP_CALLS MICROSECONDS SLOW_STEPS". In those last steps, rank 1 computes for that much
// longer. The file `fault` has the seconds from then until the end.
const Scenario late_fault("late_fault", [] {
  long steps = 0, cheap_calls = 0, extra = 0, slow_steps = 0;
  std::istringstream(argument) >> steps >> cheap_calls >> extra >> slow_steps;
  Clock::time_point fault;
  std::array<MPI_Request, 2> requests{};
  int in = 0;
  for (long step = 0; step < steps; ++step) {
    if (step == steps - slow_steps) fault = Clock::now();
    compute_for(20us + (rank == 1 && step >= steps - slow_steps ? extra * 1us : 0us));
    for (long call = 0; call < cheap_calls; ++call) MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world);
    const int tag = static_cast<int>(step % 1000);
    MPI_Irecv(&in, 1, MPI_INT, step % 2 == 0 ? previous_rank() : MPI_ANY_SOURCE, tag, world, requests.data());
    MPI_Isend(&value, 1, MPI_INT, next_rank(), tag, world, &requests[1]);
    MPI_Waitall(2, requests.data(), no_statuses);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, world);
  }
  if (rank == 1) std::ofstream("fault") << std::chrono::duration<double>(Clock::now() - fault).count();
  count_call("MPI_Send", steps * cheap_calls);
  for (const char* function : {"MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"})
    count_call(function, steps);
});

// Only rank 1 makes many calls, on as many threads as ARGUMENT says.
const Scenario one_chatty_rank(
    "one_chatty_rank",
    [] {
      constexpr int steps = 2000, calls_in_step = 200;
      const auto chat = [] {
        for (int call = 0; call < calls_in_step; ++call)
          MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world);
      };
      const int threads = rank == 1 ? std::stoi(argument) : 0;
      std::vector<std::jthread> others;
      for (int thread = 1; thread < threads; ++thread) {
        others.emplace_back([&] {
          for (int step = 0; step < steps; ++step) chat();
        });
      }
      for (int step = 0, in = 0; step < steps; ++step) {
        if (rank == 1) chat();
        M(Sendrecv, &step, 1, MPI_INT, next_rank(), step % 7, &in, 1, MPI_INT, previous_rank(), step % 7,
          world, MPI_STATUS_IGNORE);
        M(Barrier, world);
      }
      if (rank == 1) count_call("MPI_Send", long{steps} * calls_in_step * threads);
    },
    Start::init_thread);

// Its calls take little room at first and then much. At last ARGUMENT threads call MPI, also its barriers.
const Scenario changing_calls(
    "changing_calls",
    [] {
      constexpr int waits = 1'000'000, steps = 20'000;
      MPI_Request none = MPI_REQUEST_NULL;
      const auto wait = [&](int calls) {
        for (int call = 0; call < calls; ++call) MPI_Wait(&none, MPI_STATUS_IGNORE);
      };
      wait(waits / 8);
      for (int call = 0; call < waits; ++call) MPI_Reduce_local(&value, &call, 0, MPI_INT, MPI_SUM);
      const int threads = std::stoi(argument);
      std::vector<std::jthread> others;
      others.reserve(threads);
      for (int thread = 0; thread < threads; ++thread) others.emplace_back(wait, steps);
      others.clear();
      for (int step = 0; step < steps; ++step) {
        const auto meet = [] { MPI_Barrier(world); };
        rank == 0 && step % 1000 == 999 ? std::thread(meet).join() : meet();
      }
      count_call("MPI_Wait", waits / 8 + threads * steps);
      count_call("MPI_Reduce_local", waits);
      count_call("MPI_Barrier", steps);
    },
    Start::init_thread);

[[gnu::noinline]] void spin_for_ever() {
  for (;;) {
    volatile int step = value;
    static_cast<void>(step);
  }
}

[[gnu::noinline]] void read_for_ever() {
  std::array<int, 2> ends{};
  EXPECT(pipe(ends.data()) == 0 && read(ends[0], &value, 1) == 1);
}

// After some healthy steps it makes the file `waiting`, and gets stuck in the way that ARGUMENT names.
const Scenario stuck("stuck", [] {
  for (int step = 0; step < 20; ++step) MPI_Barrier(world);
  std::ofstream("waiting").close();
  if (argument == "cycle") MPI_Recv(&value, 1, MPI_INT, next_rank(), 0, world, MPI_STATUS_IGNORE);
  if (argument == "mismatch" && rank == 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, world);
  if (argument == "ended" && rank == 1) return;
  if (argument == "polling") {
    for (int found = 0; found == 0;) MPI_Iprobe(next_rank(), 0, world, &found, MPI_STATUS_IGNORE);
  }
  if (argument == "computing" && rank == 1) spin_for_ever();
  if (argument == "reading" && rank == 1) read_for_ever();
  for (;;) {
    if (argument == "slow" && rank == 1) usleep(300'000);
    MPI_Barrier(world);
  }
});

// Rank 1 has twice the work, until there is a file `go`.
const Scenario until_told("until_told", [] {
  for (int step = 0; value == 0; ++step) {
    compute_for((rank + 1) * 1ms);
    if (step == 300) std::ofstream("waiting").close();
    value = access("go", F_OK) == 0 ? 1 : 0;
    M(Allreduce, MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, world);
  }
});

}  // namespace long_jobs
