// loops NAME ROUNDS: times one loop of MPI calls. Rank 0 prints its figures on one line.

#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

const auto world = MPI_COMM_WORLD;
int rank = 0;
int ranks = 0;
long rounds = 0;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Round>
double nanoseconds_per_call(int calls_in_round, Round round) {
  const double start = now();
  for (long count = 0; count < rounds; ++count) round(count);
  return (now() - start) * 1e9 / static_cast<double>(rounds * calls_in_round);
}

double null_send() {
  return nanoseconds_per_call(1, [](long count) { MPI_Send(&count, 1, MPI_LONG, MPI_PROC_NULL, 0, world); });
}

double failed_probe() {
  int found = 0;
  return nanoseconds_per_call(1, [&](long) { MPI_Iprobe(0, 0, world, &found, MPI_STATUS_IGNORE); });
}

double ping_pong() {
  return nanoseconds_per_call(2, [](long value) {
    if (rank == 0) MPI_Send(&value, 1, MPI_LONG, 1, 0, world);
    MPI_Recv(&value, 1, MPI_LONG, 1 - rank, 0, world, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&value, 1, MPI_LONG, 0, 0, world);
  });
}

double halo() {
  double edges[4][16] = {};
  const int neighbours[2] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
  return nanoseconds_per_call(6, [&](long sum) {
    MPI_Request requests[4];
    for (const int side : {0, 1})
      MPI_Irecv(edges[side], 16, MPI_DOUBLE, neighbours[side], side, world, requests + side);
    for (const int side : {0, 1})
      MPI_Isend(edges[2 + side], 16, MPI_DOUBLE, neighbours[1 - side], side, world, requests + 2 + side);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_MAX, world);
  });
}

double two_threads() {
  double other = 0;
  std::thread thread([&] { other = null_send(); });
  const double own = null_send();
  thread.join();
  return (own + other) / 2;
}

// Messages to itself, on each of the communicators in turn, while other receives wait for nothing.
template <int communicator_count, int outstanding>
double self_messages() {
  std::vector<MPI_Comm> comms(communicator_count + 1);
  std::vector<MPI_Request> waiting(outstanding);
  long in = 0;
  for (MPI_Comm& comm : comms) MPI_Comm_dup(world, &comm);
  for (MPI_Request& request : waiting) MPI_Irecv(&in, 1, MPI_LONG, 0, 0, comms.back(), &request);
  const double result = nanoseconds_per_call(3, [&](long count) {
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_LONG, 0, 0, comms[count % communicator_count], requests);
    MPI_Isend(&count, 1, MPI_LONG, 0, 0, comms[count % communicator_count], requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  });
  for (MPI_Request& request : waiting) MPI_Cancel(&request);
  MPI_Waitall(outstanding, waiting.data(), MPI_STATUSES_IGNORE);
  return result;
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
  const std::map<std::string, double (*)()> loops = {{"null_send", null_send},
                                                     {"failed_probe", failed_probe},
                                                     {"ping_pong", ping_pong},
                                                     {"halo", halo},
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
  const double per_call = loop->second();
  const long memory = peak_kibibytes();
  const double end = now();
  MPI_Finalize();
  if (rank == 0) std::printf("figures %f %f %ld %f\n", per_call, init, memory, end);
}
