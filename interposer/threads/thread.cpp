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

bool Thread::begin_poll() noexcept {
  const Ticks now = Clock::now();
  last_time = polls.account_for(last_time, now);
  call.entered = now - last_time <= long_interval ? now : end_long_interval(now);
  // One alone takes less room as a call than as a run.
  return polls.follows_failure() &&
         (folds_all_polls || sites.repeats_of(call.site).recorded >= calls_before_counting);
}

void Thread::date_untimed_poll(bool was_seen_inside) noexcept {
  const Ticks now = Clock::now();
  call.entered = last_time = polls.account_for(last_time, now);
  if (!was_seen_inside && polls.are_delays_between_polls()) call.entered = stamp();
}

void Thread::end_recorded_poll(bool has_failed) noexcept {
  polls.note_recorded(last_time - call.entered, has_failed);
  if (!has_failed) return count_step();
  count_aside();
  Repeats& repeats = sites.repeats_of(call.site);
  if (!records_every_call && repeats.recorded < calls_before_counting) ++repeats.recorded;
}

}  // namespace mpiwhy::interposer
