#include "interposer/threads/thread.hpp"

#include <algorithm>

#include "interposer/sampling/stack_sampler.hpp"
#include "interposer/sampling/subnormals.hpp"

namespace mpiwhy::interposer {

using journal::Kind;

Ticks Thread::end_long_interval(Ticks now, bool always_sample) noexcept {
  const KeepErrno keep;
  now = std::max(now, last_time);
  if (always_sample || pace_.is_due(now, now - last_time, long_interval)) {
    if (has_met_subnormals()) StackSampler::watch_floats();
    const std::int64_t began_ns = read_nanoseconds(CLOCK_MONOTONIC);
    Ticks cost = 0;
    bool valid = false;
    // Losing the CPU while sampling would put time in the interval that the sample does not know of.
    for (int tries = 0; tries < 3; ++tries) {
      const Ticks before = now;
      valid = counters.read(ring.delay(), sample_);
      now = std::max(now, Clock::now());
      cost = std::min(now - before, long_interval / 2);
      ring.header().slow_path_ticks += cost;

      if (cost < long_interval / 2) break;
    }
    pace_.note(sample_, began_ns, now, cost);
    if (valid) ring.put(Kind::sample, sample_.missing.to_ulong(), sample_.values);
  }
  ring.put(Kind::time, 0, now);
  return last_time = now;
}

// A run grows in place for as long as nothing else has been written and it is still in the ring.
void Thread::fold_poll(std::uint32_t site, Ticks enter, Ticks leave) {
  constexpr std::size_t item_words = 1 + sizeof(journal::Polls) / sizeof(journal::Word);
  const auto polls_at = [&](std::uint64_t position) -> journal::Polls& {
    return *reinterpret_cast<journal::Polls*>(ring.at(position) + 1);
  };
  last_time = leave;
  if (run_end_ == ring.written() && run_begin_ >= ring.flushed()) {
    std::uint64_t position = run_begin_;
    while (position < run_end_ && journal::item_value(*ring.at(position)) != site) position += item_words;
    if (position < run_begin_ + journal::max_sites_in_run * item_words) {
      polls_at(run_begin_).run_end = leave;
      if (position < run_end_) {
        polls_at(position).ticks += leave - enter;
        ++polls_at(position).calls;
      } else {
        ring.put(Kind::polls, site, journal::Polls{1, leave - enter});
        run_end_ = ring.written();
      }
      return;
    }
  }
  ring.put(Kind::time, 0, enter);  // also parts this run from one just before it
  run_begin_ = ring.written();
  ring.put(Kind::polls, site, journal::Polls{1, leave - enter, enter, leave});
  run_end_ = run_begin_ + item_words;
}

}  // namespace mpiwhy::interposer
