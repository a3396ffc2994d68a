#pragma once

#include <utility>

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy::excerpt {

inline bool shows_a_place(const Job& job, const formats::otf2::CodeSample& sample) {
  return sample.thread == 0 && (job.charges.empty() || !job.charges[sample.path].in_mpi);
}

// Calls visit(path, caller, time) for the main thread's samples in a gap, which is in true time. Where
// samples in the kernel are missing, their time goes to the next one, as in the profile. `queued` is none of
// that.
template <typename Visit>
void for_each_sample_in(const Job& job, const Timeline& timeline, Interval gap, Time queued,
                        const Visit& visit) {
  using formats::otf2::CodeSample;
  const std::span<const CodeSample> samples(
      std::ranges::lower_bound(timeline.code_samples, gap.begin, {}, &CodeSample::time),
      std::ranges::lower_bound(timeline.code_samples, gap.end, {}, &CodeSample::time));
  Time unseen = gap.length() - queued;
  for (const CodeSample& sample : samples) {
    if (!shows_a_place(job, sample)) continue;
    visit(sample.path, sample.caller, sample.weight);
    unseen -= sample.weight;
  }
  if (job.ranks[timeline.rank()].sampling != Sampling::perf_user) return;
  Time last_seen = gap.begin;
  for (const CodeSample& sample : samples) {
    if (!shows_a_place(job, sample) || is_asleep(sample.doing)) continue;
    const Time missed = std::min(sample.time - std::exchange(last_seen, sample.time) - sample.weight, unseen);
    if (missed <= sample.weight / 2) continue;
    visit(CallPaths::kernel, sample.caller == 0 ? sample.path : sample.caller, missed);
    unseen -= missed;
  }
}

}  // namespace mpiwhy::excerpt
