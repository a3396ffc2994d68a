#pragma once

// Local queries that a site makes again and again are counted, and a few in thousands are timed.

#include "interposer/threads/thread.hpp"

namespace mpiwhy::interposer {

enum class QueryWay : std::uint8_t { recorded, counted, counted_and_timed };

// Both come before the call. The first is false unless all that it takes is to count.
[[gnu::always_inline]] inline bool count_query_quickly(Ring& ring, Repeats& repeats) {
  if (repeats.left == 0 || !ring.can_change(repeats.position)) [[unlikely]]
    return false;
  --repeats.left;
  ++ring.body_at<journal::Queries>(repeats.position).calls;
  return true;
}
QueryWay count_query(Thread& thread, std::uint32_t site) noexcept;

// After one that was to be timed. `reading` is what the clock alone took just before.
void note_query_time(Thread& thread, std::uint32_t site, Ticks took, Ticks reading) noexcept;

}  // namespace mpiwhy::interposer
