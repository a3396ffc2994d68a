// One-sided access, files, threads, spawning and MPI 4.

#include <thread>
#include <vector>

#include "tests/recorder/scenario.hpp"

namespace beyond_messages {

const auto world = MPI_COMM_WORLD;
int out[100];
int in[100];

const Scenario one_sided("one_sided", [] {
  int* memory = nullptr;
  MPI_Win window;
  MPI_Request request;
  const int target = next_rank();
  M(Win_allocate, sizeof in, sizeof(int), MPI_INFO_NULL, world, &memory, &window);
  M(Win_fence, 0, window);
  M(Put, out, 10, MPI_INT, target, 0, 10, MPI_INT, window);
  M(Put, out, 10, MPI_INT, MPI_PROC_NULL, 0, 10, MPI_INT, window);
  M(Get, in, 20, MPI_INT, target, 10, 20, MPI_INT, window);
  M(Accumulate, out, 5, MPI_INT, target, 30, 5, MPI_INT, MPI_SUM, window);
  M(Win_fence, MPI_MODE_NOSUCCEED, window);

  M(Win_lock, MPI_LOCK_EXCLUSIVE, target, 0, window);
  M(Get_accumulate, nullptr, 0, MPI_DATATYPE_NULL, in, 3, MPI_INT, target, 0, 3, MPI_INT, MPI_NO_OP, window);
  M(Fetch_and_op, out, in + 5, MPI_INT, target, 5, MPI_SUM, window);
  M(Win_flush, target, window);
  M(Rput, out, 7, MPI_INT, target, 40, 7, MPI_INT, window, &request);
  M(Wait, &request, MPI_STATUS_IGNORE);
  M(Win_unlock, target, window);
  M(Barrier, world);

  MPI_Group everyone;
  M(Comm_group, world, &everyone);
  M(Win_post, everyone, 0, window);
  M(Win_start, everyone, 0, window);
  M(Put, out, 1, MPI_INT, target, 0, 1, MPI_INT, window);
  M(Win_complete, window);
  M(Win_wait, window);
  M(Group_free, &everyone);
  M(Win_free, &window);
});

const Scenario files("files", [] {
  MPI_File file;
  MPI_Request request;
  const MPI_Offset own = rank * sizeof out;
  M(File_open, world, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  M(File_write_at_all, file, own, out, 100, MPI_INT, MPI_STATUS_IGNORE);
  M(File_iwrite_at, file, own, out, 10, MPI_INT, &request);
  M(Wait, &request, MPI_STATUS_IGNORE);
  M(File_sync, file);
  M(Barrier, world);
  M(File_read_at, file, ranks * sizeof out - 8, in, 100, MPI_INT, MPI_STATUS_IGNORE);  // finds only 8 bytes
  M(File_read_at_all_begin, file, own, in, 30, MPI_INT);
  M(File_read_at_all_end, file, in, MPI_STATUS_IGNORE);
  M(File_close, &file);
});

// Three threads exchange messages at once, and the main thread finishes requests that they have begun.
void exchange_from_threads() {
  constexpr int workers = 3;
  std::vector<std::thread> threads;
  MPI_Request left_over[2 * workers];
  threads.reserve(workers);
  for (int tag = 0; tag < workers; ++tag) {
    threads.emplace_back([&left_over, tag] {
      for (int round = 0; round <= 40; ++round) {
        MPI_Request* requests = left_over + 2 * tag;
        M(Irecv, in + 10 * tag, 10, MPI_INT, previous_rank(), tag, world, requests);
        M(Isend, out, 1 + round % 10, MPI_INT, next_rank(), tag, world, requests + 1);
        count_message((1 + round % 10) * sizeof(int));
        if (round < 40) M(Waitall, 2, requests, no_statuses);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  M(Waitall, 2 * workers, left_over, no_statuses);
}
const Scenario threads("threads", exchange_from_threads, Start::init_thread);

const Scenario spawning("spawn", [] {
  MPI_Comm other;
  M(Comm_get_parent, &other);
  if (other == MPI_COMM_NULL) {
    char name[] = "spawn";
    char* arguments[] = {name, nullptr};
    M(Comm_spawn, program, arguments, 2, MPI_INFO_NULL, 0, world, &other, MPI_ERRCODES_IGNORE);
  }
  M(Sendrecv, out, 1, MPI_INT, rank, 0, in, 1, MPI_INT, rank, 0, other, MPI_STATUS_IGNORE);
  M(Comm_disconnect, &other);
});

#if MPI_VERSION >= 4
const Scenario mpi_4("mpi_4", [] {
  MPI_Request requests[2];
  M(Irecv_c, in, 100, MPI_INT, previous_rank(), 0, world, requests);
  M(Send_c, out, 3, MPI_INT, next_rank(), 0, world);
  count_message(3 * sizeof(int));
  M(Isendrecv, out, 5, MPI_INT, next_rank(), 1, in + 50, 5, MPI_INT, previous_rank(), 1, world, requests + 1);
  count_message(5 * sizeof(int));
  M(Waitall, 2, requests, no_statuses);
  M(Allreduce_c, out, in, 10, MPI_INT, MPI_SUM, world);

  M(Allreduce_init, out, in, 20, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, requests);
  for (int round = 0; round < 3; ++round) {
    M(Start, requests);
    M(Wait, requests, MPI_STATUS_IGNORE);
  }
  M(Request_free, requests);

  M(Precv_init, in, 2, 5, MPI_INT, previous_rank(), 2, world, MPI_INFO_NULL, requests);
  M(Psend_init, out, 2, 5, MPI_INT, next_rank(), 2, world, MPI_INFO_NULL, requests + 1);
  M(Startall, 2, requests);
  M(Pready_range, 0, 1, requests[1]);
  M(Waitall, 2, requests, no_statuses);
  M(Request_free, requests);
  M(Request_free, requests + 1);
});

void use_a_session() {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  M(Session_init, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  M(Group_from_session_pset, session, "mpi://WORLD", &group);
  M(Comm_create_from_group, group, "scenario", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  M(Comm_rank, comm, &rank);
  M(Comm_size, comm, &ranks);
  M(Sendrecv, out, 4, MPI_INT, next_rank(), 0, in, 4, MPI_INT, previous_rank(), 0, comm, MPI_STATUS_IGNORE);
  count_message(4 * sizeof(int));
  M(Comm_free, &comm);
  M(Group_free, &group);
  M(Session_finalize, &session);
  write_ledger();
}
const Scenario session("session", use_a_session, Start::by_itself);
#endif

}  // namespace beyond_messages
