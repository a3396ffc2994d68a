#pragma once

#include "interposer/mpi/messages.hpp"

namespace mpiwhy::interposer {

using journal::Access;
using journal::Sync;

template <class... Arguments>
[[gnu::always_inline]] inline int make_window(bool allocates, MPI_Comm comm, MPI_Win* made,
                                              Arguments... arguments) {
  Call call(Trait::defining);
  const int result = call.forward(arguments..., made);
  if (call.succeeded(result)) call.add(Kind::window, allocates, journal::Opened{bits(*made), bits(comm)});
  return result;
}

template <class Unit>
int create_window(void* base, MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, MPI_Win* made) {
  return make_window(false, comm, made, base, size, unit, info, comm);
}
template <class Unit>
int allocate_window(MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* made) {
  return make_window(true, comm, made, size, unit, info, comm, base);
}
inline int create_dynamic_window(MPI_Info info, MPI_Comm comm, MPI_Win* made) {
  return make_window(false, comm, made, info, comm);
}

template <class... Arguments>
[[gnu::always_inline]] inline int synchronize(Sync sync, MPI_Win window, int target, Arguments... arguments) {
  Call call(sync == Sync::free ? Trait::defining : Trait::ordinary);
  if (target != journal::no_rank)
    call.add(Kind::window_sync, sync, journal::WindowSync{bits(window), target});
  const int result = call.forward(arguments...);
  call.succeeded(result);
  return result;
}

inline int free_window(MPI_Win* window) {
  return synchronize(Sync::free, window ? *window : MPI_WIN_NULL, journal::all_targets, window);
}
inline int fence(int promise, MPI_Win window) {
  return synchronize(Sync::fence, window, journal::all_targets, promise, window);
}
inline int lock_target(int type, int target, int promise, MPI_Win window) {
  return synchronize(type == MPI_LOCK_SHARED ? Sync::lock_shared : Sync::lock_exclusive, window,
                     journal_rank(target), type, target, promise, window);
}
inline int lock_all_targets(int promise, MPI_Win window) {
  return synchronize(Sync::lock_shared, window, journal::all_targets, promise, window);
}
template <Sync sync>
int sync_target(int target, MPI_Win window) {
  return synchronize(sync, window, journal_rank(target), target, window);
}
template <Sync sync>
int sync_window(MPI_Win window) {
  return synchronize(sync, window, journal::all_targets, window);
}

inline void add_epoch(Call& call, Sync sync, MPI_Group group, MPI_Win window) noexcept try {
  int size = 0;
  mpi.Group_size(group, &size);
  const std::vector<int> members = world_ranks(group, std::min<int>(size, journal::max_listed_members));
  call.add(
      Kind::window_sync, sync,
      journal::WindowSync{bits(window), journal::all_targets, static_cast<std::uint32_t>(members.size())},
      bytes_of(members.data(), members.size()));
} catch (const std::exception&) {  // out of memory: the call is only timed
}

template <Sync sync>
int open_epoch(MPI_Group group, int promise, MPI_Win window) {
  Call call;
  const int result = call.forward(group, promise, window);
  if (call && call.succeeded(result)) add_epoch(call, sync, group, window);
  return result;
}

inline int test_window(MPI_Win window, int* done) {
  Call call;
  const int result = call.forward(window, done);
  if (call.succeeded(result) && *done)
    call.add(Kind::window_sync, Sync::close_exposure,
             journal::WindowSync{bits(window), journal::all_targets});
  return result;
}

struct Transfer {
  Access access;
  MPI_Win window;
  int target;
  MPI_Count out_count;
  MPI_Datatype out_type;
  MPI_Count in_count = 0;
  MPI_Datatype in_type = MPI_DATATYPE_NULL;
};

inline int add_transfer(Call& call, int result, const Transfer& transfer,
                        const MPI_Request* request = nullptr) {
  if (!call || !call.succeeded(result)) return result;
  if (transfer.target != MPI_PROC_NULL) {
    const journal::WindowAccess item{bits(transfer.window), bytes_in(transfer.out_count, transfer.out_type),
                                     bytes_in(transfer.in_count, transfer.in_type), transfer.target};
    call.add(Kind::window_access, transfer.access, item);
    call.count_bytes(item.sent, item.received);
  }
  return request ? add_request(call, result, request) : result;
}

// Request is empty, or MPI_Request* for the forms whose names begin with R.
template <class Count, class... Request>
struct OneSided {
  using Type = MPI_Datatype;

  static int put(const void* out, Count count, Type type, int target, MPI_Aint place, Count target_count,
                 Type target_type, MPI_Win window, Request... request) {
    Call call;
    const int result =
        call.forward(out, count, type, target, place, target_count, target_type, window, request...);
    return add_transfer(call, result, {Access::put, window, target, count, type}, request...);
  }
  static int get(void* in, Count count, Type type, int target, MPI_Aint place, Count target_count,
                 Type target_type, MPI_Win window, Request... request) {
    Call call;
    const int result =
        call.forward(in, count, type, target, place, target_count, target_type, window, request...);
    return add_transfer(call, result, {Access::get, window, target, 0, type, count, type}, request...);
  }
  static int accumulate(const void* out, Count count, Type type, int target, MPI_Aint place,
                        Count target_count, Type target_type, MPI_Op op, MPI_Win window, Request... request) {
    Call call;
    const int result =
        call.forward(out, count, type, target, place, target_count, target_type, op, window, request...);
    return add_transfer(call, result, {Access::accumulate, window, target, count, type}, request...);
  }
  static int get_accumulate(const void* out, Count out_count, Type out_type, void* in, Count in_count,
                            Type in_type, int target, MPI_Aint place, Count target_count, Type target_type,
                            MPI_Op op, MPI_Win window, Request... request) {
    Call call;
    const int result = call.forward(out, out_count, out_type, in, in_count, in_type, target, place,
                                    target_count, target_type, op, window, request...);
    const MPI_Count sent = op == MPI_NO_OP ? 0 : out_count;
    return add_transfer(call, result,
                        {Access::get_accumulate, window, target, sent, out_type, in_count, in_type},
                        request...);
  }
};

inline int fetch_and_op(const void* out, void* in, MPI_Datatype type, int target, MPI_Aint place, MPI_Op op,
                        MPI_Win window) {
  Call call;
  const int result = call.forward(out, in, type, target, place, op, window);
  return add_transfer(call, result,
                      {Access::get_accumulate, window, target, op == MPI_NO_OP ? 0 : 1, type, 1, type});
}

inline int compare_and_swap(const void* out, const void* expected, void* in, MPI_Datatype type, int target,
                            MPI_Aint place, MPI_Win window) {
  Call call;
  const int result = call.forward(out, expected, in, type, target, place, window);
  return add_transfer(call, result, {Access::compare_and_swap, window, target, 2, type, 1, type});
}

}  // namespace mpiwhy::interposer
