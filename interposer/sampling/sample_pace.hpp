#pragma once

#include <algorithm>
#include <tuple>

#include "formats/journal/items.hpp"
#include "interposer/host/clock.hpp"

namespace mpiwhy::interposer {

// When a scheduler sample is worth its system calls, which take 10 us with the caches that a real program
// leaves. A thread that stays on its CPU and out of the kernel has nothing to tell, so it is asked seldom.
class SamplePace {
 public:
  bool is_due(Ticks now, Ticks interval, Ticks long_interval) const {
    if (interval <= long_interval) return false;
    if (watch_ns_ == 0) return now - sampled_at_ >= calm_pause * cost_;
    return interval > 3 * long_interval || now - sampled_at_ >= watchful_pause * cost_;
  }

  // `began_ns` is the monotonic clock before the sample was read.
  void note(const journal::Sample& sample, std::int64_t began_ns, Ticks now, Ticks cost) {
    const std::int64_t now_ns = read_nanoseconds(CLOCK_MONOTONIC);
    const auto own_ns = static_cast<std::int64_t>(sample.values[formats::archive::thread_cpu_ns] -
                                                  sample.values[formats::archive::system_ns]);
    if (sampled_at_ != 0) {
      const std::int64_t elsewhere_ns = began_ns - sampled_ns_ - (own_ns - own_ns_);
      watch_ns_ = std::clamp<std::int64_t>(watch_ns_ + one_in * elsewhere_ns - (now_ns - sampled_ns_), 0,
                                           longest_watch_ns);
    }
    std::tie(sampled_at_, sampled_ns_, own_ns_, cost_) = std::tie(now, now_ns, own_ns, cost);
  }

 private:
  static constexpr Ticks watchful_pause = 100, calm_pause = 400;  // in samples' costs
  // A thread is watched while it loses this share of its time, which is less than any finding.
  static constexpr std::int64_t one_in = 30;
  static constexpr std::int64_t longest_watch_ns = 2'000'000'000;

  std::int64_t watch_ns_ = longest_watch_ns / 10;
  Ticks sampled_at_ = 0, cost_ = 0;
  std::int64_t sampled_ns_ = 0, own_ns_ = 0;
};

}  // namespace mpiwhy::interposer
