#include "analyzer/advice/host_capacity.hpp"

#include <charconv>

#include "analyzer/model/cores.hpp"

namespace mpiwhy::advice {
namespace {

// "8" and "8(x2),4" both give 8.
std::optional<std::uint32_t> leading_count(const Job& job, const char* name) {
  const auto setting = job.settings.find(name);
  std::uint32_t count = 0;
  if (setting != job.settings.end())
    std::from_chars(setting->second.data(), setting->second.data() + setting->second.size(), count);
  return count > 0 ? std::optional(count) : std::nullopt;
}

}  // namespace

std::uint32_t cores_to_have(const Job& job, const Host& host) {
  const auto allocated = leading_count(job, "SLURM_JOB_CPUS_PER_NODE");
  if (!allocated || !host.cores || host.cpus.value_or(0) == 0) return host.cores_for_job().value_or(0);
  const std::uint32_t cores =
      std::clamp(*allocated * *host.cores / host.cpus.value_or(1), 1U, std::max(*host.cores, 1U));
  return job.launcher == LauncherKind::srun ? cores : std::min(cores, host.cores_for_job().value_or(cores));
}

bool fits_on_one_host(const Run& run) {
  constexpr double usable_memory = 0.9;
  const Job& job = *run.job;
  if (job.uses_gpus) return false;
  const Host& host = job.host_of(run.ranks.front().rank);
  const std::size_t threads = job.ranks.size() * threads_of(run);
  double memory = 0;
  for (const Process& rank : job.ranks) {
    memory += static_cast<double>(rank.peak_memory_bytes.value_or(0));
    if (rank.cpu_quota.value_or(HUGE_VAL) < static_cast<double>(threads)) return false;
  }
  return threads <= cores_to_have(job, host) &&
         memory <= usable_memory * host.memory_bytes.value_or(HUGE_VAL);
}

}  // namespace mpiwhy::advice
