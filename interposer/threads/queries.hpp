#pragma once

// Local queries that a site makes again and again are counted, and a few in thousands are timed.

#include "interposer/threads/thread.hpp"

namespace mpiwhy::interposer {

enum class QueryWay : std::uint8_t { recorded, counted, counted_and_timed };

// Both come before the call. The first is false unless all that it takes is to count.
[[gnu::always_inline]] inline bool count_query_quickly(Thread& thread, std::uint32_t function,
                                                       Caller caller) {
  const QueryShortcut* known = thread.sites.shortcut_for(function, caller);
  if (!known || !thread.ring.can_change(known->position) || *known->calls >= known->limit) [[unlikely]]
    return false;
  ++*known->calls;
  return true;
}
QueryWay count_query(Thread& thread, std::uint32_t site, Caller caller) noexcept;

// After one that was to be timed. `reading` is what the clock alone took just before.
void note_query_time(Thread& thread, std::uint32_t site, Ticks took, Ticks reading) noexcept;

}  // namespace mpiwhy::interposer
