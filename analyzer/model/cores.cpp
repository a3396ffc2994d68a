#include "analyzer/model/cores.hpp"

namespace mpiwhy {

void share_out_cpus(Job& job) {
  // Ranks with one binding on one machine are alike.
  using Group = std::pair<std::uint32_t, const Binding*>;
  struct Members {
    const Host* host = nullptr;
    double count = 0;
    double cpu_share = 0, core_share = 0;
  };
  std::map<Group, Members> groups;
  std::vector<double> ranks_on_host(job.hosts.size());
  for (const Process& rank : job.ranks) {
    if (!rank.reach || rank.reach->cpus.empty()) continue;
    Members& members = groups[{job.hosts[rank.host].machine, rank.reach.get()}];
    members.host = &job.hosts[rank.host];
    ++members.count;
    ++ranks_on_host[rank.host];
  }
  using Users = std::map<std::pair<std::uint32_t, std::uint32_t>, double>;
  Users of_cpu, of_core;
  for (const auto& [group, members] : groups) {
    for (const std::uint32_t cpu : group.second->cpus) of_cpu[{group.first, cpu}] += members.count;
    for (const std::uint32_t core : members.host->cores_under(*group.second))
      of_core[{group.first, core}] += members.count;
  }
  for (auto& [group, members] : groups) {
    for (const std::uint32_t cpu : group.second->cpus) members.cpu_share += 1 / of_cpu[{group.first, cpu}];
    for (const std::uint32_t core : members.host->cores_under(*group.second))
      members.core_share += 1 / of_core[{group.first, core}];
  }
  for (Process& rank : job.ranks) {
    const auto group = groups.find({job.hosts[rank.host].machine, rank.reach.get()});
    if (group == groups.end()) continue;
    const Members& members = group->second;
    rank.cpu_share = members.cpu_share;
    if (rank.cpu_quota)
      rank.cpu_share = std::min(members.cpu_share, *rank.cpu_quota / ranks_on_host[rank.host]);
    rank.core_share = std::min(members.core_share, *rank.cpu_share);
    job.cpus_given = job.cpus_given.value_or(0) + *rank.cpu_share;
  }
  // Thirds of a CPU do not add up exactly.
  if (job.cpus_given) job.cpus_given = std::round(*job.cpus_given * 1000) / 1000;
}

std::optional<double> cpus_busy(const Run& run) {
  if (!run.sampled()) return std::nullopt;
  double busy = 0;
  for (const RankFigures& rank : run.ranks)
    busy += part_of(rank.work.all_threads, rank.finalize_enter - rank.init_leave - rank.paused);
  return busy;
}

std::uint32_t threads_of(const Run& run) {
  std::uint32_t most = 1;
  for (const RankFigures& rank : run.ranks) most = std::max(most, rank.work.threads);
  return most;
}

}  // namespace mpiwhy
