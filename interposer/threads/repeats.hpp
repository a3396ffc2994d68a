#pragma once

#include <cstdint>

#include "formats/archive/queries.hpp"
#include "formats/journal/header.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/sampling/stack_walk.hpp"

namespace mpiwhy::interposer {

using formats::archive::calls_before_counting;

// What counting a site's calls needs. Each count goes straight to the ring, so that a kill loses none.
struct Repeats {
  std::uint64_t position = 0;  // of the item that counts them
  std::uint32_t ticks_each = 0;
  std::uint32_t recorded = 0;  // one by one, up to calls_before_counting
  // Only for queries.
  std::uint32_t limit = 0;      // the item's count at which it is looked at again
  std::uint32_t allowed = 0;    // how many that was then
  std::uint32_t not_timed = 0;  // until the next are timed
  std::uint32_t to_time = 0;
  std::uint32_t steps = 0;   // the thread's, when the item was made
  bool makes_calls = false;  // as through another profiler
  Ticks quickest = 0, quickest_reading = 0;
};

// All that counting a query needs, a few loads from its return address.
struct QueryShortcut {
  Caller caller{};
  const StackWord* links = nullptr;
  std::uint64_t* calls = nullptr;
  std::uint64_t position = 0, limit = 0;
  std::uint32_t function = 0;
  std::uint64_t unused = 0;  // a size of 64 saves a multiplication
};

// Such calls are too quick for their cost to be measured as they go. It is at least 5 ns.
inline void note_untimed_calls(journal::Header& header, std::uint64_t calls) {
  header.untimed_calls += calls;
  header.slow_path_ticks += Clock::from_microseconds(5 * calls) / 1000;
}

}  // namespace mpiwhy::interposer
