#include <cmath>
#include <filesystem>

#include "analyzer/advice/contention_advice.hpp"
#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

using evidence::Contenders;

// Below this share of their time, unbound ranks may just have met on one CPU.
constexpr double least_telling_wait = 0.05;

// The ranks whose hosts share one kernel, and so its CPUs.
struct Machine {
  std::vector<Rank> ranks;
  std::set<std::uint32_t> hosts;
  std::map<std::vector<std::uint32_t>, std::vector<const RankFigures*>> by_binding;

  // Hosts on one machine may each have a cpuset of their own.
  std::optional<std::uint32_t> usable_cpus(const Host& host) const {
    return hosts.size() == 1 ? host.cpus_for_job() : host.cpus;
  }
};

std::size_t busy_threads(const Run& run, const RankFigures& rank) {
  const Scheduling& scheduling = rank.scheduling;
  // Threads that have ended are no longer counted, but their CPU time is. That says little of a thread that
  // slept.
  const bool main_was_busy = scheduling.thread_cpu + scheduling.queued > rank.compute / 2;
  const double by_time = main_was_busy && scheduling.thread_cpu > Time{}
                             ? seconds(scheduling.process_cpu) / seconds(scheduling.thread_cpu)
                             : 1;
  return std::lround(std::max<double>(run.job->ranks[rank.rank].busy_threads, by_time));
}

Contenders contenders_of(const Run& run, const RankFigures& waiter, const Machine& machine) {
  const Process& process = run.job->ranks[waiter.rank];
  Contenders seen{.rank = waiter.rank,
                  .machine_ranks = machine.ranks.size(),
                  .is_one_host = machine.hosts.size() == 1,
                  .was_bound_again = process.binding_at_init && process.binding_at_init != process.binding};
  if (!process.binding) return seen;
  for (const auto& [cpus, ranks] : machine.by_binding) {
    if (std::ranges::find_first_of(cpus, process.binding->cpus) == cpus.end()) continue;
    std::vector<Rank> confined;
    std::size_t threads = 0;
    for (const auto& [other_cpus, others] : machine.by_binding) {
      if (!std::ranges::includes(cpus, other_cpus)) continue;
      for (const RankFigures* other : others) {
        confined.push_back(other->rank);
        threads += busy_threads(run, *other);
      }
    }
    if (!seen.cpus.empty() && threads * seen.cpus.size() <= seen.threads * cpus.size()) continue;
    std::ranges::sort(confined);
    seen.cpus = cpus;
    seen.confined = std::move(confined);
    seen.threads = threads;
  }
  return seen;
}

bool waited_off_run_queue(const RankFigures& rank) {
  return rank.scheduling.throttled > rank.scheduling.queued / 2;
}

// Those that were seen to take a notable part of the rank's wait. The recorder misses the start of each.
std::vector<SeenProcess> other_processes_of(const Run& run, const RankFigures& waiter,
                                            const Machine& machine) {
  constexpr double least_part_of_wait = 0.1;
  std::vector<SeenProcess> processes = run.job->ranks[waiter.rank].other_processes;
  const std::string program = std::filesystem::path(run.job->program).filename();
  const Time most = processes.empty() ? Time{} : processes[0].ran;
  std::erase_if(processes, [&](const SeenProcess& process) {
    // The job's ranks on another host of this machine have a launcher of their own.
    const bool may_be_a_rank = machine.hosts.size() > 1 && program.starts_with(process.name);
    return may_be_a_rank || waited_off_run_queue(waiter) || !is_notable(process.ran, most) ||
           process.ran < scaled(waiter.scheduling.queued, least_part_of_wait);
  });
  return processes;
}

// Something must have had the CPUs while the rank waited: more than the job's own threads did.
bool shows_other_work(const Run& run, const RankFigures& waiter, const Machine& machine,
                      const Contenders& seen) {
  if (waited_off_run_queue(waiter)) return true;
  const Scheduling& own = waiter.scheduling;
  Time seen_running{};
  for (const SeenProcess& process : other_processes_of(run, waiter, machine)) seen_running += process.ran;
  // They may have run outside a part of the run.
  if (!run.part_from && !run.clipped_at && seen_running > own.queued / 2) return true;
  const std::map<std::uint32_t, double>& loads = run.job->host_of(waiter.rank).load_of;
  const double length = seconds(waiter.finalize_enter - waiter.init_leave);
  if (!std::ranges::all_of(seen.cpus, [&](std::uint32_t cpu) { return loads.contains(cpu); }) ||
      seen.cpus.size() == 1)
    return own.process_cpu - own.thread_cpu < own.queued / 2 || seen.threads > seen.confined.size();
  // Loads are known to a twentieth.
  double others = 0;
  for (const std::uint32_t cpu : seen.cpus) others += (loads.at(cpu) + 0.05) * length;
  for (const auto& [cpus, ranks] : machine.by_binding) {
    if (!std::ranges::includes(seen.cpus, cpus)) continue;
    for (const RankFigures* rank : ranks) others -= seconds(rank->scheduling.process_cpu);
  }
  const auto busy_cpus =
      std::ranges::count_if(seen.cpus, [&](std::uint32_t cpu) { return loads.at(cpu) > 0.5; });
  return others >= seconds(own.queued) / 2 && busy_cpus >= std::ssize(seen.confined);
}

// The first that the evidence shows.
std::optional<Reason> reason_for(const Run& run, const RankFigures& waiter, const Machine& machine) {
  const Process& process = run.job->ranks[waiter.rank];
  const Time queued = waiter.scheduling.queued;
  if (process.cpu_quota && is_notable(process.throttled, queued)) return Reason::quota;
  if (machine.ranks.size() > machine.usable_cpus(run.job->host_of(waiter.rank)).value_or(UINT32_MAX))
    return Reason::oversubscribed;
  const Contenders seen = contenders_of(run, waiter, machine);
  if (seen.confined.size() > seen.cpus.size()) return Reason::shared_core;
  if (seen.threads > seen.cpus.size()) return Reason::threads;
  const bool waited_long = part_of(queued, waiter.finalize_enter - waiter.init_leave) >= least_telling_wait;
  if (!seen.cpus.empty() && (seen.confined.size() == 1 || waited_long) &&
      shows_other_work(run, waiter, machine, seen))
    return Reason::other_process;
  return std::nullopt;
}

std::size_t idle_cpus_beside(const Host& host, std::span<const std::uint32_t> cpus) {
  constexpr double mostly_idle = 0.3;
  return std::ranges::count_if(host.load_of, [&](const auto& entry) {
    return entry.second < mostly_idle && !std::ranges::binary_search(cpus, entry.first) &&
           (!host.cpuset || std::ranges::binary_search(host.cpuset->cpus, entry.first));
  });
}

void add_evidence(const Run& run, const RankFigures& waiter, const Machine& machine, Explanation& found) {
  const Host& host = run.job->host_of(waiter.rank);
  const Contenders seen = contenders_of(run, waiter, machine);
  if (found.reason == Reason::quota) {
    found.evidence = evidence::Quota{seen, run.job->ranks[waiter.rank].cpu_quota.value_or(0)};
  } else if (found.reason == Reason::oversubscribed) {
    const evidence::Oversubscribed too_many{seen, machine.ranks, machine.usable_cpus(host).value_or(0),
                                            std::max(advice::cores_to_have(*run.job, host), 1U)};
    found.evidence = too_many;
    advice::for_too_many_ranks(run, too_many, found);
  } else if (found.reason == Reason::shared_core) {
    found.evidence = evidence::SharedCore{seen};
    advice::for_shared_core(run, seen, found);
  } else if (found.reason == Reason::threads) {
    found.evidence = evidence::TooManyThreads{seen};
    advice::for_threads(run, seen, found);
  } else if (found.reason == Reason::other_process) {
    const evidence::OtherProcess other{seen, waited_off_run_queue(waiter), idle_cpus_beside(host, seen.cpus),
                                       other_processes_of(run, waiter, machine)};
    found.evidence = other;
    advice::for_other_process(run, other, found);
  } else {
    found.evidence = evidence::UnknownCpuWait{seen};
  }
}

}  // namespace

// Each rank that waited has a reason of its own, and the one that waited longest speaks for those that share
// it.
Explanations cpu_contention(const Run& run, double unexplained) {
  std::map<std::uint32_t, Machine> machines;
  const auto machine_of = [&](Rank rank) -> Machine& { return machines[run.job->host_of(rank).machine]; };
  for (const RankFigures& rank : run.ranks) {
    const Process& process = run.job->ranks[rank.rank];
    Machine& machine = machine_of(rank.rank);
    machine.ranks.push_back(rank.rank);
    machine.hosts.insert(process.host);
    if (process.binding && !process.binding->cpus.empty())
      machine.by_binding[process.binding->cpus].push_back(&rank);
  }
  const auto queued = [](const RankFigures& rank) { return rank.scheduling.queued; };
  const Time most = run.most(queued);
  std::vector<std::optional<Reason>> reasons(run.job->ranks.size());
  std::map<std::optional<Reason>, Concerned> by_reason;
  for (const RankFigures& rank : run.ranks) {
    if (queued(rank) >= least_finding_share * most)
      by_reason.try_emplace(reasons[rank.rank] = reason_for(run, rank, machine_of(rank.rank)));
  }
  Time all{};
  for (auto& entry : by_reason) {
    entry.second = concerned(run, [&](const RankFigures& rank) {
      return reasons[rank.rank] == entry.first ? queued(rank) : Time(-1);
    });
    all += entry.second.most;
  }
  Explanations found;
  for (const auto& [reason, waiters] : by_reason) {
    found.push_back(
        {.reason = reason, .seconds = unexplained * part_of(waiters.most, all), .ranks = waiters.ranks});
    add_evidence(run, *waiters.worst, machine_of(waiters.worst->rank), found.back());
  }
  return found;
}

}  // namespace mpiwhy::rules
