#include "analyzer/wording/gpus.hpp"

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {
namespace {

double mean_of_gpu_figure(const Run& run, Time GpuFigures::*figure) {
  return run.mean_seconds([&](const RankFigures& rank) { return rank.gpu.*figure; });
}

// Of those that were used.
std::optional<Time> mean_busy_time(const Run& run) {
  Time sum{};
  Time::rep count = 0;
  for (const Gpu& gpu : run.gpus) {
    if (gpu.ranks.empty() || !gpu.busy) continue;
    sum += *gpu.busy;
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

const RankFigures* first_gpu_user(const Run& run) {
  const auto user = std::ranges::find_if(run.ranks, [](const RankFigures& rank) { return rank.gpu.is_user; });
  return user == run.ranks.end() ? nullptr : &*user;
}

}  // namespace

std::string gpu_use(const Run& run) {
  if (run.gpus.empty()) return "";
  const std::size_t used = gpus_in_use(run);
  if (used == 0)
    return fmt::format(
        "{} given; {}", run.gpus.size(),
        first_gpu_user(run) ? "which the ranks used is unknown" : "no rank was seen to use one");
  std::string text = fmt::format("{} used", used);
  if (used < run.gpus.size()) text += fmt::format(" of {} given", run.gpus.size());
  if (const auto busy = mean_busy_time(run))
    text += fmt::format(", busy for {} ({}){}", phrases::time(*busy),
                        words::percent(part_of(*busy, run.wall)), used > 1 ? " on average" : "");
  return text;
}

std::string gpu_waits(const Run& run) {
  if (first_gpu_user(run) == nullptr) return "";
  const double waited = mean_of_gpu_figure(run, &GpuFigures::waited);
  std::map<std::uint32_t, Time> by_function;
  for (const Spent& spent : run.places.outside) {
    if (blocks_on_gpu(spent.activity) && spent.activity != Activity::starting_gpu_copy)
      by_function[spent.function] += from_seconds(spent.seconds) / std::ssize(run.ranks);
  }
  std::string text = words::seconds(waited) + " per rank";
  if (!by_function.empty() && !Place{run.places.functions[largest_in(by_function)]}.is_nameless()) {
    const std::uint32_t most = largest_in(by_function);
    const std::string part = words::seconds(std::min(seconds(by_function[most]), waited));
    text += fmt::format(", {}in {}", part == words::seconds(waited) ? "" : part + " of it ",
                        lines::shortened(run.places.functions[most], verdict_name_width));
  }
  const double in_copies = mean_of_gpu_figure(run, &GpuFigures::blocked) - waited;
  if (in_copies >= least_finding_share * seconds(run.wall))
    text += fmt::format("; {} more in calls that start copies", words::seconds(in_copies));
  return text;
}

std::string on_gpus(const Run& run) {
  const RankFigures* user = first_gpu_user(run);
  const double waited = mean_of_gpu_figure(run, &GpuFigures::waited);
  if (user == nullptr || waited < least_finding_share * seconds(run.wall)) return "";
  std::string text =
      fmt::format("A rank waits {} for its {}", words::seconds(waited), device_noun(user->gpu));
  if (const auto busy = mean_busy_time(run))
    text += fmt::format(", which is busy for {}", phrases::time(*busy));
  if (!run.kernels.empty())
    text +=
        fmt::format("; the largest kernel is {}", lines::shortened(run.kernels[0].name, verdict_name_width));
  return text + '.';
}

std::string on_unseen_gpus(const Run& run) {
  const bool is_unseen = std::ranges::any_of(run.ranks, [&](const RankFigures& rank) {
    return rank.gpu.source == GpuFigures::Source::none &&
           part_of(rank.gpu.blocked + rank.gpu.in_runtime, run.wall) >= least_finding_share;
  });
  if (!is_unseen) return "";
  return fmt::format("The job uses GPUs, but how busy they were is unknown: {}.",
                     !run.job->recorded_by_mpiwhy ? "the trace has no timeline of their kernels"
                     : run.gpus.empty()           ? "the trace has nothing from NVML or AMD's driver"
                     : gpus_in_use(run) == 0
                         ? "their driver did not tell which one each rank used"
                         : "their driver did not tell, as under MIG, or the run was too short");
}

}  // namespace mpiwhy::wording
