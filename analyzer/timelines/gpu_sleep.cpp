// The scheduler says exactly how long the main thread slept, and the samples only in what. They are too few
// for one gap, so the gaps before one call site share theirs.

#include <map>

#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

struct SleepShare {
  Time for_gpu{}, all{};
  std::size_t samples = 0;

  void add(Time weight, bool is_for_gpu) {
    for_gpu += is_for_gpu ? weight : Time{};
    all += weight;
    ++samples;
  }
  Time of(Time time) const { return scaled(time, part_of(for_gpu, all)); }
};

}  // namespace

void count_gpu_sleep_as_work(const Job& job, Timeline& timeline) {
  constexpr std::size_t enough_samples = 3;
  if (timeline.threads.empty() || job.charges.empty()) return;
  const Thread& main = timeline.threads[0];
  SleepShare of_rank, of_other_threads;
  std::map<Site, SleepShare> by_site;
  std::map<CallIndex, SleepShare> by_gap;
  CallIndex next = main.first;
  for (const formats::otf2::CodeSample& sample : timeline.code_samples) {
    const Charge& charge = job.charges[sample.path];
    if (sample.thread != 0)
      of_other_threads.add(sample.weight, charge.is_runtimes_own(sample.thread) && charge.is_devices_work());
    if (sample.thread != 0 || !is_asleep(sample.doing) || charge.in_mpi || sample.time < main.start) continue;
    while (next + 1 < main.end && timeline.calls[next].leave <= sample.time) ++next;
    if (sample.time > timeline.calls[next].leave) break;
    for (SleepShare* share : {&of_rank, &by_site[timeline.calls[next].site()], &by_gap[next]})
      share->add(sample.weight, charge.is_blocked_on_gpu());
  }
  if (of_rank.for_gpu == Time{}) return;
  Scheduling& totals = timeline.figures.scheduling;
  Time before{}, after{};
  for (Stall& stall : timeline.stalls) {
    if (stall.call >= main.end) break;
    const auto gap = by_gap.find(stall.call);
    const SleepShare& site = by_site[timeline.calls[stall.call].site()];
    const SleepShare& seen = gap != by_gap.end() && gap->second.samples >= enough_samples ? gap->second
                             : site.samples > 0                                           ? site
                                                                                          : of_rank;
    // A device that is the CPU shows in the scheduler's counts too.
    stall.gap_for_gpu =
        std::max(seen.of(stall.gap_idle), of_other_threads.of(stall.gap_idle - stall.gap_asleep));
    before += stall.gap_asleep;
    after += stall.gap_asleep = std::min(stall.gap_asleep, stall.gap_idle - stall.gap_for_gpu);
  }
  for (Time* time : {&totals.asleep_with_io, &totals.asleep_without_io})
    *time = scaled(*time, part_of(after, before));
}

}  // namespace mpiwhy
