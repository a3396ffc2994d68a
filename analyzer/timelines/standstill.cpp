#include <map>

#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {

Standstill standstill_of(const Job& job, const Timeline& timeline) {
  std::vector<Time> advances{timeline.figures.init_leave};
  for (const Thread& thread : timeline.threads) {
    // Only a thread's last call can be unfinished.
    for (CallIndex call = thread.first; call + 1 < thread.end; ++call) {
      if (timeline.calls[call].has_effect &&
          (call + 2 < thread.end || std::ranges::count(timeline.unfinished, call, &Unfinished::call) == 0))
        advances.push_back(timeline.calls[call].leave);
    }
  }
  // A rank may communicate throughout a pause.
  for (const Interval& pause : timeline.pauses) advances.push_back(pause.end);
  if (timeline.threads.size() > 1 || !timeline.pauses.empty()) std::ranges::sort(advances);
  Standstill standstill{advances.back(), timeline.figures.end};
  for (std::size_t i = 1; i < advances.size(); ++i) {
    const Interval between{advances[i - 1], advances[i]};
    if (between.length() > standstill.longest_before)
      standstill.longest_before =
          std::max(standstill.longest_before,
                   between.length() - overlap(timeline.gaps, between) - overlap(timeline.pauses, between));
  }
  if (job.charges.empty()) return standstill;
  // The later half, as the rank may have worked before it got stuck.
  const Time from = standstill.since + (standstill.until - standstill.since) / 2;
  std::map<std::pair<std::uint32_t, bool>, Time> seen;
  for (const auto& [time, weight, path, thread, doing, caller, inspection] : timeline.code_samples) {
    if (time >= from && thread == 0 && !job.charges[path].in_mpi) seen[{path, is_asleep(doing)}] += weight;
  }
  if (!seen.empty())
    std::tie(standstill.path, standstill.asleep) =
        std::ranges::max_element(seen, {}, [](const auto& entry) { return entry.second; })->first;
  return standstill;
}

}  // namespace mpiwhy
