#pragma once

#include <algorithm>
#include <memory>
#include <new>

#include "interposer/mpi/library.hpp"

namespace mpiwhy::interposer {

// The requests of a wait or test, as they were before MPI set the finished ones to null. It is false if the
// call is only to be passed on.
class Awaited {
 public:
  MPIWHY_HOT Awaited(Call& call, int count, const MPI_Request* requests)
      : call_(call), count_(count), requests_(requests) {
    if (!call || count <= 0 || !requests) return;
    journal::Waiting& waiting = call.waits_for(journal::no_rank, 0);
    const int listed = std::min<int>(count, waiting.requests.size());
    for (int index = 0; index < listed; ++index) waiting.requests[index] = bits(requests[index]);
    waiting.request_count = listed;
    handles_ = waiting.requests.data();
    if (listed == count) return;
    many_handles_.reset(new (std::nothrow) Handle[count]);
    handles_ = many_handles_.get();
    if (handles_) std::transform(requests, requests + count, handles_, bits<MPI_Request>);
  }

  explicit operator bool() const { return handles_ != nullptr; }
  Handle handle(int index) const { return handles_[index]; }

  // For one request that MPI has reported on. After an error it has ended only if MPI has freed it.
  MPIWHY_HOT void finish_one(int result, int index, const MPI_Status& status) {
    call_.found_something();
    if (index < 0 || index >= count_) return;
    if (result == MPI_SUCCESS || requests_[index] == MPI_REQUEST_NULL) finish(index, status);
  }

  // For `*reported` statuses, of the requests at `indices` or, without those, of the first ones.
  MPIWHY_HOT void finish_several(int result, const int* reported, const int* indices,
                                 const MPI_Status* statuses) {
    call_.found_something();
    if (result != MPI_SUCCESS && !is_error_of_class(result, MPI_ERR_IN_STATUS)) return;
    for (int place = 0; place < *reported; ++place) {
      if (result == MPI_SUCCESS || !is_error_of_class(statuses[place].MPI_ERROR, MPI_ERR_PENDING))
        finish(indices ? indices[place] : place, statuses[place]);
    }
  }

 private:
  MPIWHY_HOT void finish(int index, const MPI_Status& status) {
    if (index < 0 || index >= count_ || handles_[index] == bits(MPI_REQUEST_NULL)) return;
    if (was_cancelled(status))
      call_.add(Kind::cancelled, 0, handles_[index]);
    else
      call_.completed({status.MPI_SOURCE, status.MPI_TAG, handles_[index]}, bytes_arrived(status));
  }

  Call& call_;
  int count_;
  const MPI_Request* requests_;
  Handle* handles_ = nullptr;
  std::unique_ptr<Handle[]> many_handles_;
};

// The application's statuses, or stand-ins if it wants none. It is false if there is no memory for those.
class UsableStatuses {
 public:
  MPIWHY_HOT UsableStatuses(Call& call, int count, MPI_Status* given) : statuses_(given) {
    constexpr int few = 64;
    if (given != MPI_STATUSES_IGNORE || count <= 0) return;
    if (count > few) many_.reset(new (std::nothrow) MPI_Status[count]);
    statuses_ = count > few ? many_.get() : static_cast<MPI_Status*>(call.scratch_for<MPI_Status[few]>());
    // Stand-ins must not look cancelled where MPI leaves a field as it is.
    if (statuses_) std::fill_n(statuses_, count, MPI_Status{});
  }
  UsableStatuses(const UsableStatuses&) = delete;
  UsableStatuses& operator=(const UsableStatuses&) = delete;

  explicit operator bool() const { return statuses_ != nullptr; }
  MPI_Status* get() { return statuses_; }

 private:
  std::unique_ptr<MPI_Status[]> many_;
  MPI_Status* statuses_;
};

MPIWHY_HOT int complete_some(Call& call, int count, MPI_Request* requests, int* done, int* indices,
                             MPI_Status* given) {
  Awaited awaited(call, count, requests);
  UsableStatuses statuses(call, awaited ? count : 0, given);
  if (!awaited || !statuses) return call.forward(count, requests, done, indices, given);
  const int result = call.forward(count, requests, done, indices, statuses.get());
  if (result != MPI_SUCCESS || *done != 0) awaited.finish_several(result, done, indices, statuses.get());
  return result;
}

inline int start(MPI_Request* request) {
  Call call;
  const Handle before = request ? bits(*request) : 0;
  const int result = call.forward(request);
  if (call && request && call.succeeded(result)) call.started(before, bits(*request));
  return result;
}

inline int start_all(int count, MPI_Request* requests) {
  Call call;
  const Awaited before(call, count, requests);
  const int result = call.forward(count, requests);
  if (!before || !call.succeeded(result)) return result;
  for (int index = 0; index < count; ++index) call.started(before.handle(index), bits(requests[index]));
  return result;
}

inline int request_free(MPI_Request* request) {
  Call call(Trait::defining);
  if (request) call.add(Kind::request_freed, 0, bits(*request));
  const int result = call.forward(request);
  call.succeeded(result);
  return result;
}

inline int wait_one(MPI_Request* request, MPI_Status* given) {
  Call call;
  Awaited awaited(call, 1, request);
  if (!awaited) return call.forward(request, given);
  UsableStatus status(given);
  const int result = call.forward(request, status.get());
  awaited.finish_one(result, 0, *status.get());
  return result;
}

inline int test_one(MPI_Request* request, int* done, MPI_Status* given) {
  Call call(Trait::poll);
  Awaited awaited(call, 1, request);
  if (!awaited) return call.forward(request, done, given);
  UsableStatus status(given);
  const int result = call.forward(request, done, status.get());
  if (result != MPI_SUCCESS || *done) awaited.finish_one(result, 0, *status.get());
  return result;
}

// It leaves the request as it is, so it has no details.
inline int request_status(MPI_Request request, int* done, MPI_Status* status) {
  Call call(Trait::poll);
  const Awaited awaited(call, 1, &request);
  const int result = call.forward(request, done, status);
  if (result != MPI_SUCCESS || *done) call.found_something();
  return result;
}

inline int wait_any(int count, MPI_Request* requests, int* index, MPI_Status* given) {
  Call call;
  Awaited awaited(call, count, requests);
  if (!awaited || !index) return call.forward(count, requests, index, given);
  UsableStatus status(given);
  const int result = call.forward(count, requests, index, status.get());
  awaited.finish_one(result, *index, *status.get());
  return result;
}

inline int test_any(int count, MPI_Request* requests, int* index, int* done, MPI_Status* given) {
  Call call(Trait::poll);
  Awaited awaited(call, count, requests);
  if (!awaited || !index) return call.forward(count, requests, index, done, given);
  UsableStatus status(given);
  const int result = call.forward(count, requests, index, done, status.get());
  if (result != MPI_SUCCESS || *done) awaited.finish_one(result, *index, *status.get());
  return result;
}

inline int wait_all(int count, MPI_Request* requests, MPI_Status* given) {
  Call call;
  Awaited awaited(call, count, requests);
  UsableStatuses statuses(call, awaited ? count : 0, given);
  if (!awaited || !statuses) return call.forward(count, requests, given);
  const int result = call.forward(count, requests, statuses.get());
  awaited.finish_several(result, &count, nullptr, statuses.get());
  return result;
}

inline int test_all(int count, MPI_Request* requests, int* done, MPI_Status* given) {
  Call call(Trait::poll);
  Awaited awaited(call, count, requests);
  UsableStatuses statuses(call, awaited ? count : 0, given);
  if (!awaited || !statuses) return call.forward(count, requests, done, given);
  const int result = call.forward(count, requests, done, statuses.get());
  if (result != MPI_SUCCESS || *done) awaited.finish_several(result, &count, nullptr, statuses.get());
  return result;
}

inline int wait_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  Call call;
  return complete_some(call, count, requests, done, indices, statuses);
}

inline int test_some(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  Call call(Trait::poll);
  return complete_some(call, count, requests, done, indices, statuses);
}

}  // namespace mpiwhy::interposer
