// A rank's samples show when it waits, but not what its GPU does meanwhile: a blocking copy may be waiting
// for a kernel, and host code may run beside one. That takes a timeline, or else the GPU's busy time.

#include "analyzer/profile/gpu_profile.hpp"

namespace mpiwhy {
namespace {

using Source = GpuFigures::Source;

template <typename Visit>
void for_each_sample_outside_mpi(const Job& job, const Timeline& timeline, const Visit& visit) {
  for (const formats::otf2::CodeSample& sample : timeline.code_samples) {
    const Charge& charge = job.charges[sample.path];
    if (sample.time >= timeline.figures.init_leave && sample.time < timeline.figures.finalize_enter &&
        !charge.in_mpi)
      visit(sample, charge, Interval{sample.time - sample.weight, sample.time});
  }
}

// Threads that are blocked side by side count once, and those that take turns add up.
Time time_with_a_blocked_thread(const Job& job, const Timeline& timeline) {
  std::vector<Interval> intervals;
  for_each_sample_outside_mpi(job, timeline,
                              [&](const auto& sample, const Charge& charge, Interval interval) {
                                if (charge.is_blocked_on_gpu() && !charge.is_runtimes_own(sample.thread))
                                  intervals.push_back(interval);
                              });
  return BusyTimes(std::move(intervals))
      .within({timeline.figures.init_leave, timeline.figures.finalize_enter});
}

Time most_in(const std::map<std::uint16_t, Time>& by_thread) {
  Time most{};
  for (const auto& [thread, time] : by_thread) most = std::max(most, time);
  return most;
}

// `copying` is that which the samples show themselves.
GpuFigures figures_by_samples(const Job& job, const Timeline& timeline, std::span<const ThreadTime> times,
                              double for_missed) {
  GpuFigures figures;
  std::map<std::uint16_t, Time> blocked, in_runtime, in_kernels;
  for (const auto& [thread, path, time, sleeps_for_gpu] : times) {
    const Charge& charge = job.charges[path];
    if (!charge.in_gpu_runtime && !sleeps_for_gpu) continue;
    const bool is_runtimes = charge.is_runtimes_own(thread);
    if (charge.activity == Activity::running_kernels) in_kernels[thread] += time;
    if (charge.copies_memory && (is_runtimes || charge.is_gpu_copy())) figures.copying += time;
    if (is_runtimes) continue;
    if (!charge.is_blocked_on_gpu() && !sleeps_for_gpu) {
      in_runtime[thread] += time;
      continue;
    }
    blocked[thread] += time;
    figures.blocked += time;
    if (charge.is_gpu_copy()) figures.copy_calls += time;
    if (charge.activity != Activity::starting_gpu_copy) figures.waited += time;
  }
  const Time kernels = most_in(in_kernels);
  figures.in_runtime = most_in(in_runtime);
  figures.is_user = figures.blocked + figures.in_runtime + kernels > Time{};
  const Time by_turns =
      blocked.size() > 1 ? scaled(time_with_a_blocked_thread(job, timeline), for_missed) : Time{};
  const Time at_all =
      std::min({std::max(most_in(blocked), by_turns), figures.blocked, timeline.figures.useful});
  for (Time* time : {&figures.waited, &figures.copy_calls})
    *time = scaled(*time, part_of(at_all, figures.blocked));
  figures.blocked = at_all;
  figures.copying = std::min(figures.copying, figures.blocked - std::min(kernels, figures.blocked));
  if (kernels == Time{}) return figures;
  // Its threads may also have waited for a CPU.
  figures.source = Source::samples;
  figures.busy = std::max(kernels, figures.blocked - figures.copying);
  return figures;
}

// Of all threads, so at least as long as the rank ran any.
Time host_code_in(const Job& job, std::span<const ThreadTime> times) {
  Time sum{};
  for (const auto& [thread, path, time, sleeps_for_gpu] : times) {
    const Charge& charge = job.charges[path];
    if (!sleeps_for_gpu && !charge.is_blocked_on_gpu() && !charge.is_runtimes_own(thread)) sum += time;
  }
  return sum;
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
  for_each_sample_outside_mpi(job, timeline,
                              [&](const auto& sample, const Charge& charge, Interval interval) {
                                const std::pair stack(sample.path, sample.caller);
                                if (charge.is_runtimes_own(sample.thread)) return;
                                if (waits_for_copies ? charge.is_blocked_on_gpu() : charge.is_gpu_copy())
                                  devices.copying[stack] += sample.weight;
                                if (!charge.is_blocked_on_gpu() && !is_asleep(sample.doing) &&
                                    (sample.thread == 0 || charge.kind != CodeKind::openmp))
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
  for (const std::size_t index : gpus_used(job, rank)) {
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
  constexpr double nearly_always = 0.9;
  GpuFigures& gpu = rank.gpu;
  // To free memory or to launch into a full queue waits too, which only a GPU that never rests shows.
  if (gpu.source == Source::driver &&
      part_of(gpu.busy, rank.finalize_enter - rank.init_leave) >= nearly_always) {
    const Time waiting = std::min(gpu.in_runtime, rank.useful - gpu.blocked);
    gpu.in_runtime -= waiting;
    gpu.waited += waiting;
    gpu.blocked += waiting;
  }
  if (gpu.source == Source::driver)
    gpu.copying = std::max(gpu.copying, std::min(gpu.copy_calls, gpu.blocked - gpu.busy));
  const Time unseen = gpu.source == Source::none ? gpu.in_runtime : gpu.busy - (gpu.blocked - gpu.copying);
  gpu.idle = std::max(rank.useful - gpu.blocked - std::max(unseen, Time{}), Time{});
}

// The rank may as well work on another maker's GPU, which no driver has told of.
bool may_have_used(const Job& job, const SeenGpu& gpu) {
  const char* driver = gpu.maker == GpuMaker::amd ? "/libhsa-runtime" : "/libcuda.so";
  return (gpu.processes > 0 || std::ranges::any_of(gpu.loads, [](auto load) { return load > 0; })) &&
         std::ranges::any_of(job.libraries, [&](const auto& library) {
           return library.first.find(driver) != std::string::npos;
         });
}

}  // namespace

// In a container the driver knows the rank by another process id. Then a rank that sees one GPU used that.
std::vector<std::size_t> gpus_used(const Job& job, const RankFigures& rank) {
  const std::vector<SeenGpu>& gpus = job.ranks[rank.rank].gpus;
  const auto those = [&](SeenGpu::Use use) {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < gpus.size(); ++index) {
      if (gpus[index].use == use) found.push_back(index);
    }
    return found;
  };
  const std::vector<std::size_t> used = those(SeenGpu::Use::used), visible = those(SeenGpu::Use::visible);
  const bool has_no_choice = visible.size() == 1 && rank.gpu.is_user && rank.gpu.source != Source::samples;
  return used.empty() && has_no_choice && may_have_used(job, gpus[visible[0]]) ? visible : used;
}

void add_gpu_profile(const Job& job, Timeline& timeline, std::span<const ThreadTime> times, double for_missed,
                     RankProfile& profile) {
  RankFigures& rank = timeline.figures;
  Devices& devices = timeline.devices;
  GpuFigures& gpu = rank.gpu = figures_by_samples(job, timeline, times, for_missed);
  const DeviceTimes* busiest = busiest_gpu(job, timeline);
  if (gpu.source == Source::timeline) {
    gpu.is_user = true;
    gpu.idle = std::min(sum_of(devices.idle), rank.useful);
    gpu.copying = std::min(sum_of(devices.copying), gpu.blocked);
  } else if (gpu.is_user) {
    share_out_busy_time(rank);
    gpu.idle = std::min(gpu.idle, host_code_in(job, times));
    const BusyTimes on_cpu = sampled_kernels(job, timeline, devices);
    find_stacks(job, timeline, busiest != nullptr && busiest->kernels ? *busiest->kernels : on_cpu);
  }
  profile.gpu_idle_stacks = stacks_with_sum(devices.idle, gpu.idle);
  profile.gpu_copy_stacks = stacks_with_sum(
      devices.copying, gpu.source == Source::none ? std::max(gpu.copy_calls, gpu.copying) : gpu.copying);
}

}  // namespace mpiwhy
