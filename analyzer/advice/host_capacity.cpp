#include "analyzer/advice/host_capacity.hpp"

#include <charconv>

#include "analyzer/advice/placement.hpp"
#include "analyzer/model/cores.hpp"

namespace mpiwhy {
namespace {

// A trace cannot show a transport that it did not use. These are modest figures for today's hosts.
constexpr double memory_latency = 1e-6, memory_rate = 3e9, rdma_latency = 2e-6, rdma_rate = 5e9;

double steps_of(const Run& run, const SizeClass& messages, std::uint64_t collectives) {
  const auto ranks = static_cast<double>(run.job->ranks.size());
  return static_cast<double>(messages.count) / ranks + static_cast<double>(collectives) * std::log2(ranks);
}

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

double seconds_in_memory(const Run& run, const SizeClass& messages, std::uint64_t collectives,
                         std::uint64_t collective_bytes) {
  return steps_of(run, messages, collectives) * memory_latency +
         static_cast<double>(messages.bytes + collective_bytes) / static_cast<double>(run.job->ranks.size()) /
             memory_rate;
}

double seconds_over_rdma(const Run& run) {
  return steps_of(run, totals_of(run.traffic.network), run.traffic.network_collectives) * rdma_latency +
         static_cast<double>(busiest_link_bytes(run, placement_of(run))) / rdma_rate;
}

}  // namespace mpiwhy
