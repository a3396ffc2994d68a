// The scheduler says exactly how long the main thread slept, and the samples only in what. They are too few
// for one gap, so the gaps before one call site share theirs.

#include <map>

#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

struct SleepShare {
  Time for_gpu{}, all{};
  std::size_t samples = 0;

  void add(Time weight, double share_for_gpu) {
    for_gpu += scaled(weight, share_for_gpu);
    all += weight;
    ++samples;
  }
  Time of(Time time) const { return scaled(time, part_of(for_gpu, all)); }
};

// Only the main thread's sleeps are sampled. Where it sleeps for other threads, none of which runs, while the
// GPU works, one of them is waiting for that.
double share_of_thread_waits(const Job& job, const Timeline& timeline) {
  const RankFigures& rank = timeline.figures;
  Time for_threads{}, blocked{}, device_work{};
  Time users_threads = rank.scheduling.process_cpu - rank.scheduling.thread_cpu;
  for (const formats::otf2::CodeSample& sample : timeline.code_samples) {
    const Charge& charge = job.charges[sample.path];
    if (sample.time < rank.init_leave || sample.time >= rank.finalize_enter || charge.in_mpi) continue;
    if (sleeps_for_a_thread(job, sample)) for_threads += sample.weight;
    if (sample.thread == 0 && charge.is_blocked_on_gpu()) blocked += sample.weight;
    if (!charge.is_runtimes_own(sample.thread)) continue;
    users_threads -= sample.weight;
    if (charge.is_devices_work()) device_work += sample.weight;
  }
  for (std::size_t index = 0; index < timeline.devices.each.size(); ++index) {
    const auto& kernels = timeline.devices.each[index].kernels;
    if (kernels && job.ranks[rank.rank].gpus[index].use == SeenGpu::Use::used)
      device_work = std::max(device_work, kernels->within({rank.init_leave, rank.finalize_enter}));
  }
  const Time for_gpu = std::min(for_threads - std::max(users_threads, Time{}), device_work - blocked);
  return std::max(part_of(for_gpu, for_threads), 0.0);
}

}  // namespace

void count_gpu_sleep_as_work(const Job& job, Timeline& timeline) {
  constexpr std::size_t enough_samples = 3;
  if (timeline.threads.empty() || job.charges.empty()) return;
  const Thread& main = timeline.threads[0];
  const double through_threads = timeline.devices.share_of_thread_waits =
      share_of_thread_waits(job, timeline);
  SleepShare of_rank, of_other_threads;
  std::map<Site, SleepShare> by_site;
  std::map<CallIndex, SleepShare> by_gap;
  CallIndex next = main.first;
  for (const formats::otf2::CodeSample& sample : timeline.code_samples) {
    const Charge& charge = job.charges[sample.path];
    if (sample.thread != 0)
      of_other_threads.add(sample.weight,
                           charge.is_runtimes_own(sample.thread) && charge.is_devices_work() ? 1 : 0);
    if (sample.thread != 0 || !is_asleep(sample.doing) || charge.in_mpi || sample.time < main.start) continue;
    while (next + 1 < main.end && timeline.calls[next].leave <= sample.time) ++next;
    if (sample.time > timeline.calls[next].leave) break;
    for (SleepShare* share : {&of_rank, &by_site[timeline.calls[next].site()], &by_gap[next]})
      share->add(sample.weight, charge.is_blocked_on_gpu()         ? 1
                                : sleeps_for_a_thread(job, sample) ? through_threads
                                                                   : 0);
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
    const Time beside_threads = stall.gap_idle - stall.gap_asleep,
               beside_device = of_other_threads.of(beside_threads);
    stall.gap_for_gpu = std::max(seen.of(stall.gap_idle), beside_device);
    before += stall.gap_asleep;
    after += stall.gap_asleep = std::max(stall.gap_asleep - (stall.gap_for_gpu - beside_device), Time{});
  }
  for (Time* time : {&totals.asleep_with_io, &totals.asleep_without_io})
    *time = scaled(*time, part_of(after, before));
}

}  // namespace mpiwhy
