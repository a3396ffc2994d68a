// Point-to-point messages in every form, around a ring.

#include <vector>

#include "tests/recorder/scenario.hpp"

namespace messages {

const auto world = MPI_COMM_WORLD;
int out[1000];
int in[1000];

void send_ints(int count, int tag, MPI_Request* request) {
  M(Isend, out, count, MPI_INT, next_rank(), tag, world, request);
  count_message(count * sizeof(int));
}

void every_mode() {
  std::vector<char> buffer(100'000);
  int size = 0;
  void* detached = nullptr;
  MPI_Request requests[12];
  M(Buffer_attach, buffer.data(), buffer.size());
  for (int tag = 0; tag < 8; ++tag)
    M(Irecv, in + 100 * tag, 100, MPI_INT, previous_rank(), tag, world, requests + tag);
  M(Barrier, world);
  M(Send, out, 1, MPI_INT, next_rank(), 0, world);
  M(Bsend, out, 2, MPI_INT, next_rank(), 1, world);
  M(Ssend, out, 3, MPI_INT, next_rank(), 2, world);
  M(Rsend, out, 4, MPI_INT, next_rank(), 3, world);
  M(Isend, out, 5, MPI_INT, next_rank(), 4, world, requests + 8);
  M(Ibsend, out, 6, MPI_INT, next_rank(), 5, world, requests + 9);
  M(Issend, out, 7, MPI_INT, next_rank(), 6, world, requests + 10);
  M(Irsend, out, 8, MPI_INT, next_rank(), 7, world, requests + 11);
  M(Waitall, 12, requests, no_statuses);
  M(Sendrecv, out, 9, MPI_INT, next_rank(), 0, in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world,
    MPI_STATUS_IGNORE);
  M(Sendrecv_replace, in, 10, MPI_INT, next_rank(), 0, previous_rank(), 0, world, MPI_STATUS_IGNORE);
  M(Sendrecv, out, 0, MPI_INT, rank, 0, in, 0, MPI_INT, rank, 0, world, MPI_STATUS_IGNORE);
  for (int count = 0; count <= 10; ++count) count_message(count * sizeof(int));
  M(Buffer_detach, &detached, &size);
}

void small_sends_that_share_a_handle() {
  constexpr int count = 400;  // also more than a wait lists in the journal's header
  std::vector<MPI_Request> requests(2 * count);
  for (int index = 0; index < count; ++index) send_ints(1, index, &requests[index]);
  for (int index = 0; index < count; ++index)
    M(Irecv, in + index, 1, MPI_INT, MPI_ANY_SOURCE, count - 1 - index, world, &requests[count + index]);
  M(Waitall, requests.size(), requests.data(), no_statuses);
}

void handles_freed_before_the_wait() {
  for (int length = 1; length <= 3; ++length) {
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Request requests[2];
    M(Type_vector, length, 2, 3, MPI_INT, &type);
    M(Type_commit, &type);
    M(Comm_dup, world, &comm);
    M(Irecv, in, 9, type, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, requests);
    M(Isend, out, 2, type, next_rank(), length, comm, requests + 1);
    count_message(4 * sizeof(int) * length);
    M(Type_free, &type);
    M(Comm_free, &comm);
    M(Waitall, 2, requests, no_statuses);
  }
}

void persistent_requests() {
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  int index = 0;
  M(Recv_init, in, 100, MPI_INT, previous_rank(), 5, world, requests);
  M(Send_init, out, 7, MPI_INT, next_rank(), 5, world, requests + 1);
  M(Waitall, 3, requests, no_statuses);
  for (int round = 0; round < 4; ++round) {
    if (round % 2 == 0) {
      M(Startall, 2, requests);
    } else {
      M(Start, requests);
      M(Start, requests + 1);
    }
    count_message(7 * sizeof(int));
    M(Waitall, 3, requests, no_statuses);
    M(Wait, requests, MPI_STATUS_IGNORE);
  }
  M(Waitany, 3, requests, &index, MPI_STATUS_IGNORE);
  EXPECT(index == MPI_UNDEFINED);
  M(Request_free, requests);
  M(Request_free, requests + 1);
}

void cancelled_and_freed_requests() {
  MPI_Request request;
  MPI_Status status;
  int cancelled = 0;
  M(Irecv, in, 1, MPI_INT, previous_rank(), 999, world, &request);
  M(Cancel, &request);
  M(Wait, &request, &status);
  M(Test_cancelled, &status, &cancelled);
  EXPECT(cancelled);
  send_ints(3, 1, &request);
  M(Request_free, &request);
  M(Recv, in, 100, MPI_INT, previous_rank(), 1, world, &status);
  EXPECT(status.MPI_SOURCE == previous_rank() && status.MPI_TAG == 1);
}

void the_null_process() {
  MPI_Request requests[4];
  MPI_Message message;
  M(Send, out, 5, MPI_INT, MPI_PROC_NULL, 0, world);
  M(Recv, in, 5, MPI_INT, MPI_PROC_NULL, 0, world, MPI_STATUS_IGNORE);
  M(Isend, out, 5, MPI_INT, MPI_PROC_NULL, 0, world, requests);
  M(Irecv, in, 5, MPI_INT, MPI_PROC_NULL, 0, world, requests + 1);
  send_ints(2, 0, requests + 2);
  M(Sendrecv, out, 5, MPI_INT, MPI_PROC_NULL, 0, in, 5, MPI_INT, previous_rank(), 0, world,
    MPI_STATUS_IGNORE);
  M(Mprobe, MPI_PROC_NULL, 0, world, &message, MPI_STATUS_IGNORE);
  M(Imrecv, in, 5, MPI_INT, &message, requests + 3);
  M(Waitall, 4, requests, no_statuses);
}

void matched_probes_received_out_of_order() {
  MPI_Request requests[4];
  MPI_Message first;
  MPI_Message second;
  for (int index = 0; index < 3; ++index) send_ints(11 + index, 2, requests + index);
  M(Probe, previous_rank(), 2, world, MPI_STATUS_IGNORE);
  M(Mprobe, MPI_ANY_SOURCE, 2, world, &first, MPI_STATUS_IGNORE);
  for (int found = 0; !found;)
    M(Improbe, previous_rank(), MPI_ANY_TAG, world, &found, &second, MPI_STATUS_IGNORE);
  M(Recv, in, 100, MPI_INT, previous_rank(), 2, world, MPI_STATUS_IGNORE);
  M(Imrecv, in + 100, 100, MPI_INT, &second, requests + 3);
  M(Mrecv, in, 100, MPI_INT, &first, MPI_STATUS_IGNORE);
  M(Waitall, 4, requests, no_statuses);
}

void a_failed_call_sends_nothing() {
  M(Comm_set_errhandler, world, MPI_ERRORS_RETURN);
  EXPECT(M(Send, out, 1, MPI_INT, ranks + 5, 0, world) != MPI_SUCCESS);
  EXPECT(M(Send, out, 1, MPI_DATATYPE_NULL, next_rank(), 0, world) != MPI_SUCCESS);
  EXPECT(M(Bcast, out, 1, MPI_INT, ranks + 5, world) != MPI_SUCCESS);
}

const Scenario all("messages", [] {
  for (auto* part : {every_mode, small_sends_that_share_a_handle, handles_freed_before_the_wait,
                     persistent_requests, cancelled_and_freed_requests, the_null_process,
                     matched_probes_received_out_of_order, a_failed_call_sends_nothing}) {
    part();
    M(Barrier, world);
  }
});

// Every block lies on the same megabyte, so that no memory is needed.
const Scenario huge("huge", [] {
  constexpr int block = 1 << 20;
  constexpr int blocks = 4100;
  std::vector<char> buffer(block);
  MPI_Datatype contiguous;
  MPI_Datatype overlapping;
  M(Type_contiguous, block, MPI_BYTE, &contiguous);
  M(Type_create_resized, contiguous, 0, 0, &overlapping);
  M(Type_commit, &overlapping);
  if (rank == 0) {
    M(Send, buffer.data(), blocks, overlapping, 1, 0, world);
    count_message(std::uint64_t{block} * blocks);
  } else {
    M(Recv, buffer.data(), blocks + 1, overlapping, 0, 0, world, MPI_STATUS_IGNORE);
  }
  M(Type_free, &overlapping);
  M(Type_free, &contiguous);
});

}  // namespace messages
