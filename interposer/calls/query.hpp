#pragma once

#include "interposer/calls/call.hpp"

namespace mpiwhy::interposer {

// No query has more than five arguments.
[[gnu::noinline]] inline long any_query(long a, long b, long c, long d, long e) {
  return Call(Trait::query).forward_query(a, b, c, d, e);
}

// The handler of every local query. It only jumps on, so it saves no argument. While MPI answers, the call is
// no longer open; so one that has been seen to make calls of its own goes the long way.
inline long query(long a, long b, long c, long d, long e) {
  ThreadSlot& slot = mpiwhy_thread;
  auto* thread = static_cast<Thread*>(slot.recorder);
  if (slot.stack != 0 || !thread || !is_up_to_date(*thread)) [[unlikely]]
    return any_query(a, b, c, d, e);
  const std::uint32_t entry = slot.entry;
  const Caller caller = own_caller();
  // A signal handler's call must not flush the ring meanwhile.
  note_open_call(caller, own_frame());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool is_counted = count_query_quickly(*thread, entry / 2, caller);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  slot.stack = 0;
  if (!is_counted) [[unlikely]]
    return any_query(a, b, c, d, e);
  slot.entry = slot.earlier_entry;
  return reinterpret_cast<decltype(&query)>(process::next_definitions[entry])(a, b, c, d, e);
}

}  // namespace mpiwhy::interposer
