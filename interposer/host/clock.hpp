#pragma once

#include <ctime>

#include "formats/journal/header.hpp"

namespace mpiwhy::interposer {

namespace journal = formats::journal;
using journal::Ticks;

inline std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }
std::int64_t read_nanoseconds(clockid_t clock);

// The cycle counter where the kernel trusts it, or else the monotonic clock.
class Clock {
 public:
  static void choose(bool avoid_counter);

  static Ticks now() {
#ifdef __x86_64__
    if (uses_counter_) [[likely]]
      return __builtin_ia32_rdtsc();
#endif
    return read_nanoseconds(CLOCK_MONOTONIC);
  }
  // For a few instructions, which would otherwise run beside the reading.
  static Ticks now_in_order() {
#ifdef __x86_64__
    __builtin_ia32_lfence();
    const Ticks time = now();
    __builtin_ia32_lfence();
    return time;
#else
    return now();
#endif
  }
  static journal::ClockReading reading();
  // Good to about a percent, which is enough for thresholds. The converter works out the exact rate.
  static Ticks from_microseconds(std::uint64_t microseconds) {
    return microseconds * per_millisecond_ / 1000;
  }
  static Ticks cost_of_reading();
  static std::uint64_t identity();

 private:
  static inline bool uses_counter_ = false;
  static inline Ticks per_millisecond_ = 1'000'000;
};

}  // namespace mpiwhy::interposer
