#pragma once

// Point-to-point calls. Count is int, or MPI_Count for the functions whose names end in _c.

#include "interposer/mpi/library.hpp"

namespace mpiwhy::interposer {

// Comes before the real call, so that a send which never returns is known too.
MPIWHY_HOT void add_send(Call& call, MPI_Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  if (!call || to == MPI_PROC_NULL) return;
  const std::uint64_t bytes = bytes_in(count, type);
  call.add(Kind::send, bytes, route(to, tag, comm));
  call.count_bytes(bytes, 0);
}

// A message that was too long for the buffer has still been taken.
MPIWHY_HOT int add_arrival(Call& call, int result, const MPI_Status* status, Handle comm) {
  if (!is_error_of_class(result, MPI_ERR_TRUNCATE) && !call.succeeded(result)) return result;
  if (status->MPI_SOURCE < 0) return result;
  const std::uint64_t bytes = bytes_arrived(*status);
  call.add(Kind::receive, bytes, journal::Route{status->MPI_SOURCE, status->MPI_TAG, comm});
  call.count_bytes(0, bytes);
  return result;
}

MPIWHY_HOT int add_posted_receive(Call& call, int result, journal::Route from, const MPI_Request* request,
                                  bool persistent) {
  if (!call || !call.succeeded(result)) return result;
  if (from.peer != journal::no_rank) call.add(Kind::receive, 0, from);
  call.made_request(bits(*request), persistent, from.peer != journal::no_rank);
  return result;
}

MPIWHY_HOT int add_request(Call& call, int result, const MPI_Request* request, bool persistent = false) {
  if (call && call.succeeded(result)) call.made_request(bits(*request), persistent, false);
  return result;
}

// Makes a call whose last argument is the status of a receive.
template <class... Arguments>
MPIWHY_HOT int receive_with(Call& call, int from, MPI_Comm comm, MPI_Status* given, Arguments... arguments) {
  if (!call) return call.forward(arguments..., given);
  call.waits_for(journal_rank(from), bits(comm));
  UsableStatus status(given);
  return add_arrival(call, call.forward(arguments..., status.get()), status.get(), bits(comm));
}

template <class Count>
int blocking_send(const void* buffer, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  Call call;
  add_send(call, count, type, to, tag, comm);
  const int result = call.forward(buffer, count, type, to, tag, comm);
  call.succeeded(result);
  return result;
}

template <class Count>
int immediate_send(const void* buffer, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  Call call;
  add_send(call, count, type, to, tag, comm);
  return add_request(call, call.forward(buffer, count, type, to, tag, comm, request), request);
}

template <class Count>
int persistent_send(const void* buffer, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                    MPI_Request* request) {
  Call call(Trait::defining);
  add_send(call, count, type, to, tag, comm);
  return add_request(call, call.forward(buffer, count, type, to, tag, comm, request), request, true);
}

template <class Count>
int blocking_receive(void* buffer, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                     MPI_Status* status) {
  Call call;
  return receive_with(call, from, comm, status, buffer, count, type, from, tag, comm);
}

template <class Count>
int immediate_receive(void* buffer, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                      MPI_Request* request) {
  Call call;
  const int result = call.forward(buffer, count, type, from, tag, comm, request);
  return add_posted_receive(call, result, route(from, tag, comm), request, false);
}

template <class Count>
int persistent_receive(void* buffer, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                       MPI_Request* request) {
  Call call(Trait::defining);
  const int result = call.forward(buffer, count, type, from, tag, comm, request);
  return add_posted_receive(call, result, route(from, tag, comm), request, true);
}

template <class Count>
int send_receive(const void* out, Count out_count, MPI_Datatype out_type, int to, int out_tag, void* in,
                 Count in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                 MPI_Status* status) {
  Call call;
  add_send(call, out_count, out_type, to, out_tag, comm);
  return receive_with(call, from, comm, status, out, out_count, out_type, to, out_tag, in, in_count, in_type,
                      from, in_tag, comm);
}

template <class Count>
int send_receive_replace(void* buffer, Count count, MPI_Datatype type, int to, int out_tag, int from,
                         int in_tag, MPI_Comm comm, MPI_Status* status) {
  Call call;
  add_send(call, count, type, to, out_tag, comm);
  return receive_with(call, from, comm, status, buffer, count, type, to, out_tag, from, in_tag, comm);
}

// MPICH leaves the status of such a request empty, so what was asked for has to stand for what arrives.
inline int add_posted_exchange(Call& call, int result, MPI_Count count, MPI_Datatype type,
                               journal::Route from, const MPI_Request* request) {
  if (call && result == MPI_SUCCESS && from.peer != journal::no_rank) {
    const std::uint64_t bytes = bytes_in(count, type);
    call.add(Kind::exchange_receive, bytes, from);
    call.count_bytes(0, bytes);
  }
  return add_request(call, result, request);
}

template <class Count>
int immediate_send_receive(const void* out, Count out_count, MPI_Datatype out_type, int to, int out_tag,
                           void* in, Count in_count, MPI_Datatype in_type, int from, int in_tag,
                           MPI_Comm comm, MPI_Request* request) {
  Call call;
  add_send(call, out_count, out_type, to, out_tag, comm);
  const int result =
      call.forward(out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm, request);
  return add_posted_exchange(call, result, in_count, in_type, route(from, in_tag, comm), request);
}

template <class Count>
int immediate_send_receive_replace(void* buffer, Count count, MPI_Datatype type, int to, int out_tag,
                                   int from, int in_tag, MPI_Comm comm, MPI_Request* request) {
  Call call;
  add_send(call, count, type, to, out_tag, comm);
  const int result = call.forward(buffer, count, type, to, out_tag, from, in_tag, comm, request);
  return add_posted_exchange(call, result, count, type, route(from, in_tag, comm), request);
}

inline int probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  Call call;
  if (call) call.waits_for(journal_rank(from), bits(comm));
  return call.forward(from, tag, comm, status);
}

inline int immediate_probe(int from, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  Call call(Trait::poll);
  if (call) call.waits_for(journal_rank(from), bits(comm));
  const int result = call.forward(from, tag, comm, found, status);
  if (result != MPI_SUCCESS || *found) call.found_something();
  return result;
}

MPIWHY_HOT void add_match(Call& call, const MPI_Status& status, MPI_Comm comm, MPI_Message message) {
  if (message != MPI_MESSAGE_NO_PROC)
    call.add(Kind::message_matched, 0,
             journal::Match{route(status.MPI_SOURCE, status.MPI_TAG, comm), bits(message)});
}

inline int matching_probe(int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* given) {
  Call call;
  if (!call) return call.forward(from, tag, comm, message, given);
  call.waits_for(journal_rank(from), bits(comm));
  UsableStatus status(given);
  const int result = call.forward(from, tag, comm, message, status.get());
  if (call.succeeded(result)) add_match(call, *status.get(), comm, *message);
  return result;
}

inline int immediate_matching_probe(int from, int tag, MPI_Comm comm, int* found, MPI_Message* message,
                                    MPI_Status* given) {
  Call call(Trait::poll);
  if (!call) return call.forward(from, tag, comm, found, message, given);
  call.waits_for(journal_rank(from), bits(comm));
  UsableStatus status(given);
  const int result = call.forward(from, tag, comm, found, message, status.get());
  if (result == MPI_SUCCESS && !*found) return result;
  call.found_something();
  if (call.succeeded(result)) add_match(call, *status.get(), comm, *message);
  return result;
}

template <class Count>
int matched_receive(void* buffer, Count count, MPI_Datatype type, MPI_Message* message, MPI_Status* given) {
  Call call;
  if (!call || !message || *message == MPI_MESSAGE_NO_PROC)
    return call.forward(buffer, count, type, message, given);
  call.add(Kind::message_taken, 0, bits(*message));
  UsableStatus status(given);
  return add_arrival(call, call.forward(buffer, count, type, message, status.get()), status.get(), 0);
}

template <class Count>
int immediate_matched_receive(void* buffer, Count count, MPI_Datatype type, MPI_Message* message,
                              MPI_Request* request) {
  Call call;
  const bool real = message && *message != MPI_MESSAGE_NO_PROC;
  if (real) call.add(Kind::message_taken, 0, bits(*message));
  const int result = call.forward(buffer, count, type, message, request);
  return add_posted_receive(call, result, {real ? journal::any_source : journal::no_rank}, request, false);
}

}  // namespace mpiwhy::interposer
