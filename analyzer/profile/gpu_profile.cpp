// A rank's samples show when it waits, but not what its GPU does meanwhile: a blocking copy may be waiting
// for a kernel, and host code may run beside one. That takes a timeline, or else the GPU's busy time.

#include "analyzer/profile/gpu_profile.hpp"

namespace mpiwhy {
namespace {

using Source = GpuFigures::Source;

struct ThreadSums {
  GpuFigures figures;  // `copying` is that which the samples show themselves
  Time in_kernels{};   // of a device on the CPU
};

void add_to_sums(const Charge& charge, Time time, bool is_runtimes_thread, ThreadSums& sums) {
  GpuFigures& figures = sums.figures;
  if (charge.activity == Activity::running_kernels) sums.in_kernels += time;
  if (charge.copies_memory && (is_runtimes_thread || charge.is_gpu_copy())) figures.copying += time;
  if (is_runtimes_thread) return;
  (charge.is_blocked_on_gpu() ? figures.blocked : figures.in_runtime) += time;
  if (charge.is_gpu_copy()) figures.copy_calls += time;
  if (charge.is_blocked_on_gpu() && charge.activity != Activity::starting_gpu_copy) figures.waited += time;
}

// The thread that was blocked longest speaks for the rank.
GpuFigures figures_by_samples(const Job& job, std::span<const ThreadTime> times, Time useful) {
  std::map<std::uint16_t, ThreadSums> threads;
  for (const auto& [thread, path, time] : times) {
    const Charge& charge = job.charges[path];
    if (charge.in_gpu_runtime) add_to_sums(charge, time, charge.is_runtimes_own(thread), threads[thread]);
  }
  GpuFigures figures;
  Time kernels{}, copying{};
  bool is_user = false;
  for (const auto& [thread, sums] : threads) {
    const GpuFigures& own = sums.figures;
    if (std::pair(own.blocked, own.in_runtime) > std::pair(figures.blocked, figures.in_runtime))
      figures = own;
    is_user = is_user || own.blocked + own.in_runtime + sums.in_kernels > Time{};
    kernels = std::max(kernels, sums.in_kernels);
    copying += own.copying;
  }
  figures.is_user = is_user;
  for (Time* time : {&figures.waited, &figures.blocked, &figures.copy_calls}) *time = std::min(*time, useful);
  figures.copying = std::min(copying, figures.blocked - std::min(kernels, figures.blocked));
  if (kernels == Time{}) return figures;
  // Its threads may also have waited for a CPU.
  figures.source = Source::samples;
  figures.busy = std::max(kernels, figures.blocked - figures.copying);
  return figures;
}

template <typename Visit>
void for_each_sample_outside_mpi(const Job& job, const Timeline& timeline, const Visit& visit) {
  for (const formats::otf2::CodeSample& sample : timeline.code_samples) {
    const Charge& charge = job.charges[sample.path];
    if (sample.time >= timeline.figures.init_leave && sample.time < timeline.figures.finalize_enter &&
        !charge.in_mpi)
      visit(sample, charge, Interval{sample.time - sample.weight, sample.time});
  }
}

BusyTimes sampled_kernels(const Job& job, const Timeline& timeline, Devices& devices) {
  std::vector<Interval> intervals;
  for_each_sample_outside_mpi(job, timeline,
                              [&](const auto& sample, const Charge& charge, Interval interval) {
                                if (charge.activity != Activity::running_kernels) return;
                                intervals.push_back(interval);
                                devices.on_cpu[charge.place] += sample.weight;
                              });
  return BusyTimes(std::move(intervals));
}

// Only their proportions count. Host code counts as far as the GPU was idle at the time.
void find_stacks(const Job& job, Timeline& timeline, const BusyTimes& kernels) {
  Devices& devices = timeline.devices;
  const GpuFigures& figures = timeline.figures.gpu;
  const bool waits_for_copies = 2 * figures.copy_calls < figures.copying;
  for_each_sample_outside_mpi(
      job, timeline, [&](const auto& sample, const Charge& charge, Interval interval) {
        const std::pair stack(sample.path, sample.caller);
        if (charge.is_runtimes_own(sample.thread)) return;
        if (waits_for_copies ? charge.is_blocked_on_gpu() : charge.is_gpu_copy())
          devices.copying[stack] += sample.weight;
        if (!charge.is_blocked_on_gpu() && !is_asleep(sample.doing) && sample.thread == 0)
          devices.idle[stack] += sample.weight - kernels.within(interval);
      });
}

Time sum_of(const TimeByStack& times) {
  Time sum{};
  for (const auto& [stack, time] : times) sum += time;
  return sum;
}

std::vector<StackTime> stacks_with_sum(const TimeByStack& times, Time sum) {
  const double factor = part_of(sum, sum_of(times));
  std::vector<StackTime> stacks;
  for (const auto& [stack, time] : times) {
    if (scaled(time, factor) > Time{})
      stacks.push_back({no_rank, stack.first, Spending::running, scaled(time, factor), stack.second});
  }
  return stacks;
}

// Null if none is known.
const DeviceTimes* busiest_gpu(const Job& job, Timeline& timeline) {
  RankFigures& rank = timeline.figures;
  const DeviceTimes* busiest = nullptr;
  Time most{};
  for (const std::size_t index : gpus_used(job.ranks[rank.rank], rank.gpu)) {
    const DeviceTimes& device = timeline.devices.each[index];
    if (!device.kernels) continue;
    Time busy = device.kernels->within({rank.init_leave, rank.finalize_enter});
    for (const Interval& pause : timeline.pauses) busy -= std::min(device.kernels->within(pause), busy);
    if (busiest == nullptr || busy > most) std::tie(busiest, most) = std::pair(&device, busy);
  }
  if (busiest == nullptr) return nullptr;
  rank.gpu.source = busiest->kernels_and_copies ? Source::timeline : Source::driver;
  rank.gpu.busy = most;
  return busiest;
}

// Kernels are what a blocked rank waits for. Those that do not fit into that time ran beside host code.
void share_out_busy_time(RankFigures& rank) {
  GpuFigures& gpu = rank.gpu;
  if (gpu.source == Source::driver)
    gpu.copying = std::max(gpu.copying, std::min(gpu.copy_calls, gpu.blocked - gpu.busy));
  const Time unseen = gpu.source == Source::none ? gpu.in_runtime : gpu.busy - (gpu.blocked - gpu.copying);
  gpu.idle = std::max(rank.useful - gpu.blocked - std::max(unseen, Time{}), Time{});
}

}  // namespace

// In a container the driver knows the rank by another process id. Then a rank that sees one GPU used that.
std::vector<std::size_t> gpus_used(const Process& process, const GpuFigures& figures) {
  const auto those = [&](SeenGpu::Use use) {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < process.gpus.size(); ++index) {
      if (process.gpus[index].use == use) found.push_back(index);
    }
    return found;
  };
  const std::vector<std::size_t> used = those(SeenGpu::Use::used), visible = those(SeenGpu::Use::visible);
  return used.empty() && visible.size() == 1 && figures.is_user && figures.source != Source::samples ? visible
                                                                                                     : used;
}

void add_gpu_profile(const Job& job, Timeline& timeline, std::span<const ThreadTime> times,
                     RankProfile& profile) {
  RankFigures& rank = timeline.figures;
  Devices& devices = timeline.devices;
  GpuFigures& gpu = rank.gpu = figures_by_samples(job, times, rank.useful);
  const DeviceTimes* busiest = busiest_gpu(job, timeline);
  if (gpu.source == Source::timeline) {
    gpu.is_user = true;
    gpu.idle = std::min(sum_of(devices.idle), rank.useful);
    gpu.copying = std::min(sum_of(devices.copying), gpu.blocked);
  } else if (gpu.is_user) {
    share_out_busy_time(rank);
    const BusyTimes on_cpu = sampled_kernels(job, timeline, devices);
    find_stacks(job, timeline, busiest != nullptr && busiest->kernels ? *busiest->kernels : on_cpu);
  }
  profile.gpu_idle_stacks = stacks_with_sum(devices.idle, gpu.idle);
  profile.gpu_copy_stacks = stacks_with_sum(
      devices.copying, gpu.source == Source::none ? std::max(gpu.copy_calls, gpu.copying) : gpu.copying);
}

}  // namespace mpiwhy
