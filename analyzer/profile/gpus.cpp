// From what each rank saw of its GPUs to the job's list of them.

#include "analyzer/profile/gpu_profile.hpp"
#include "analyzer/profile/passes.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t most_kernels = 10;
constexpr std::uint32_t device_on_cpu = UINT32_MAX;

struct GpuTimes {
  Rank rank = 0;
  std::uint32_t index = 0;  // in Process::gpus
  bool is_used = false;
  std::optional<Time> busy, copying;
};

struct KernelTime {
  Rank rank = 0;
  std::uint32_t gpu = 0, place = 0;
  Time time{};
  std::uint64_t launches = 0;
};

void add_rank(const Job& job, const Timeline& timeline, std::vector<GpuTimes>& gpus,
              std::vector<KernelTime>& kernels) {
  const RankFigures& rank = timeline.figures;
  const std::vector<std::size_t> used = gpus_used(job, rank);
  const Interval whole{rank.start, rank.end};
  for (std::uint32_t index = 0; index < timeline.devices.each.size(); ++index) {
    const DeviceTimes& device = timeline.devices.each[index];
    GpuTimes& times = gpus.emplace_back(GpuTimes{rank.rank, index, std::ranges::count(used, index) > 0});
    if (device.kernels) times.busy = device.kernels->within(whole);
    if (device.kernels_and_copies)
      times.copying = device.kernels_and_copies->within(whole) - times.busy.value_or(Time{});
    for (const auto& [place, sums] : device.by_kernel)
      kernels.push_back({rank.rank, index, place, sums.first, sums.second});
  }
  for (const auto& [place, time] : timeline.devices.on_cpu)
    kernels.push_back({rank.rank, device_on_cpu, place, time});
}

// PoCL compiles the kernel `relax` into `_pocl_kernel_relax_workgroup`.
std::string kernel_name(const Place& place) {
  constexpr std::string_view pocl = "_pocl_kernel_";
  const std::string& name = place.caller;
  return name.starts_with(pocl) ? name.substr(pocl.size(), name.rfind("_workgroup") - pocl.size())
                                : plain_name(name);
}

std::vector<Kernel> largest_kernels(const Job& job, std::span<const KernelTime> parts) {
  std::map<std::uint32_t, Kernel> by_place;
  for (const KernelTime& part : parts) {
    by_place[part.place].time += part.time;
    by_place[part.place].launches += part.launches;
  }
  std::map<std::string, Kernel> by_name;
  for (const auto& [place, part] : by_place) {
    const std::string name = kernel_name(job.paths.places[place]);
    Kernel& sum = by_name[name];
    sum = {name, sum.time + part.time, sum.launches + part.launches};
  }
  std::vector<Kernel> kernels;
  kernels.reserve(by_name.size());
  for (auto& [name, kernel] : by_name) kernels.push_back(std::move(kernel));
  std::ranges::stable_sort(kernels, std::greater(), &Kernel::time);
  kernels.resize(std::min(kernels.size(), most_kernels));
  return kernels;
}

// A driver tells each rank of the whole GPU, and a timeline only of the rank's own work.
Gpu merged_gpu(const Job& job, std::span<const GpuTimes> views, std::span<const KernelTime> kernels) {
  const SeenGpu& first = job.ranks[views[0].rank].gpus[views[0].index];
  Gpu gpu{job.ranks[views[0].rank].host, first.id, first.name, first.maker, first.index};
  std::vector<KernelTime> own;
  for (const auto& [rank, index, is_used, busy, copying] : views) {
    gpu.processes = std::max(gpu.processes, job.ranks[rank].gpus[index].processes);
    if (is_used) gpu.ranks.push_back(rank);
    gpu.busy = copying ? gpu.busy.value_or(Time{}) + busy.value_or(Time{}) : std::max(gpu.busy, busy);
    if (copying) gpu.copying = gpu.copying.value_or(Time{}) + *copying;
    const auto owner = [](const KernelTime& one) { return std::pair(one.rank, one.gpu); };
    own.insert(own.end(), std::ranges::lower_bound(kernels, std::pair(rank, index), {}, owner),
               std::ranges::upper_bound(kernels, std::pair(rank, index), {}, owner));
  }
  gpu.kernels = largest_kernels(job, own);
  return gpu;
}

}  // namespace

void find_gpus(Block& block, Run& run) {
  const Job& job = block.job;
  if (!job.uses_gpus && std::ranges::all_of(job.ranks, [](const Process& rank) { return rank.gpus.empty(); }))
    return;
  std::vector<GpuTimes> times;
  std::vector<KernelTime> kernels;
  for (const Timeline& timeline : block.timelines) {
    if (timeline.figures.present) add_rank(job, timeline, times, kernels);
  }
  kernels = gather(block.exchange, std::move(kernels));
  run.kernels = largest_kernels(job, kernels);
  std::map<std::pair<std::uint32_t, std::string>, std::vector<GpuTimes>> views;
  for (const GpuTimes& one : gather(block.exchange, std::move(times)))
    views[{job.ranks[one.rank].host, job.ranks[one.rank].gpus[one.index].id}].push_back(one);
  for (const auto& [key, all] : views) {
    Gpu gpu = merged_gpu(job, all, kernels);
    // Ranks that each see only their own GPU all call it device 0. One GPU could not have done all that work.
    if (gpu.copying && gpu.busy > run.wall) {
      for (const GpuTimes& one : all) run.gpus.push_back(merged_gpu(job, {&one, 1}, kernels));
    } else {
      run.gpus.push_back(std::move(gpu));
    }
  }
  std::ranges::stable_sort(run.gpus, {}, [](const Gpu& gpu) {
    return std::tuple(gpu.host, gpu.maker, gpu.index, gpu.ranks.empty() ? no_rank : gpu.ranks[0]);
  });
}

}  // namespace mpiwhy
