#include "interposer/host/clock.hpp"

#include <algorithm>

#include "formats/folder/ownership.hpp"
#include "formats/journal/hash.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {

std::int64_t read_nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return nanoseconds(time);
}

void Clock::choose(bool avoid_counter) {
  uses_counter_ = !avoid_counter &&
                  read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc";
  if (!uses_counter_) return;
  const journal::ClockReading first = reading();
  journal::ClockReading second = first;
  for (int tries = 0; tries < 1000 && second.monotonic_ns - first.monotonic_ns < 20'000; ++tries)
    second = reading();
  uses_counter_ = second.monotonic_ns > first.monotonic_ns;
  if (uses_counter_)
    per_millisecond_ = (second.ticks - first.ticks) * 1'000'000 / (second.monotonic_ns - first.monotonic_ns);
}

// The quickest of a few tries is the one that nothing interrupted.
journal::ClockReading Clock::reading() {
  journal::ClockReading best{};
  Ticks shortest = ~Ticks{0};
  for (int tries = 0; tries < 4; ++tries) {
    const Ticks before = now();
    const std::int64_t monotonic = read_nanoseconds(CLOCK_MONOTONIC);
    const std::int64_t realtime = read_nanoseconds(CLOCK_REALTIME);
    const Ticks took = now() - before;
    if (took >= shortest) continue;
    shortest = took;
    best = {uses_counter_ ? before + took / 2 : monotonic, monotonic, realtime};
  }
  return best;
}

Ticks Clock::cost_of_reading() {
  constexpr int reads = 32;
  Ticks shortest = ~Ticks{0};
  for (int tries = 0; tries < 4; ++tries) {
    const Ticks before = now();
    Ticks after = before;
    for (int read = 0; read < reads; ++read) after = now();
    shortest = std::min(shortest, after - before);
  }
  return shortest / reads;
}

// A time namespace shifts the monotonic clock, but not the counter.
std::uint64_t Clock::identity() {
  return journal::hash_text(formats::folder::boot_id() +
                            (uses_counter_ ? "counter" : read_file("/proc/self/timens_offsets")));
}

}  // namespace mpiwhy::interposer
