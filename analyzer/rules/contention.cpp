#include <cmath>

#include "analyzer/rules/contention_advice.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// Below this share of their time, unbound ranks may just have met on one CPU.
constexpr double least_telling_wait = 0.05;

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

Crowd crowd_around(const Run& run, const RankFigures& victim, const Machine& machine) {
  Crowd crowd{run, victim, machine};
  if (!crowd.process().binding) return crowd;
  const std::vector<std::uint32_t>& own = crowd.process().binding->cpus;
  for (const auto& [cpus, ranks] : machine.by_binding) {
    if (std::ranges::find_first_of(cpus, own) == cpus.end()) continue;
    std::vector<Rank> confined;
    std::size_t threads = 0;
    for (const auto& [other_cpus, others] : machine.by_binding) {
      if (!std::ranges::includes(cpus, other_cpus)) continue;
      for (const RankFigures* other : others) {
        confined.push_back(other->rank);
        threads += busy_threads(run, *other);
      }
    }
    if (!crowd.cpus.empty() && threads * crowd.cpus.size() <= crowd.threads * cpus.size()) continue;
    std::ranges::sort(confined);
    crowd.cpus = cpus;
    crowd.confined = std::move(confined);
    crowd.threads = threads;
  }
  return crowd;
}

// Something must have had the CPUs while the rank waited: more than the job's own threads did.
bool shows_other_work(const Crowd& crowd) {
  const Scheduling& own = crowd.victim.scheduling;
  if (own.throttled > own.queued / 2) return true;
  const std::map<std::uint32_t, double>& loads = crowd.host().load_of;
  const double length = seconds(crowd.victim.finalize_enter - crowd.victim.init_leave);
  if (!std::ranges::all_of(crowd.cpus, [&](std::uint32_t cpu) { return loads.contains(cpu); }) ||
      crowd.cpus.size() == 1)
    return own.process_cpu - own.thread_cpu < own.queued / 2 || crowd.threads > crowd.confined.size();
  // Loads are known to a twentieth.
  double others = 0;
  for (const std::uint32_t cpu : crowd.cpus) others += (loads.at(cpu) + 0.05) * length;
  for (const auto& [cpus, ranks] : crowd.machine.by_binding) {
    if (!std::ranges::includes(crowd.cpus, cpus)) continue;
    for (const RankFigures* rank : ranks) others -= seconds(rank->scheduling.process_cpu);
  }
  return others >= seconds(own.queued) / 2 && std::ranges::count_if(crowd.cpus, [&](std::uint32_t cpu) {
                                                return loads.at(cpu) > 0.5;
                                              }) >= std::ssize(crowd.confined);
}

// The first that the evidence shows.
std::optional<Reason> reason_in(const Crowd& crowd) {
  const Time queued = crowd.victim.scheduling.queued;
  if (crowd.process().cpu_quota && phrases::is_notable(crowd.process().throttled, queued))
    return Reason::quota;
  if (crowd.machine.ranks.size() > crowd.usable_cpus().value_or(UINT32_MAX)) return Reason::oversubscribed;
  if (crowd.confined.size() > crowd.cpus.size()) return Reason::shared_core;
  if (crowd.threads > crowd.cpus.size()) return Reason::threads;
  const bool job_fits = !crowd.cpus.empty();
  const bool waited_long =
      part_of(queued, crowd.victim.finalize_enter - crowd.victim.init_leave) >= least_telling_wait;
  if (job_fits && (crowd.confined.size() == 1 || waited_long) && shows_other_work(crowd))
    return Reason::other_process;
  return std::nullopt;
}

std::string too_many_ranks(const Crowd& crowd) {
  const std::uint32_t cpus = crowd.usable_cpus().value_or(0);
  const std::string hosts = phrases::hosts(crowd.run, crowd.machine.ranks);
  return fmt::format("{} ran on the {} {} {}{}.", words::counted(crowd.machine.ranks.size(), "rank"),
                     words::counted(cpus, "CPU"), cpus < crowd.host().cpus ? "that the job has on" : "of",
                     hosts, hosts == crowd.host().name ? "" : ", which are one machine");
}

std::string shared_core(const Crowd& crowd) {
  std::string text = fmt::format("{} are {} bound to {}.", words::capitalized(words::ranks(crowd.confined)),
                                 crowd.confined.size() == 2 ? "both" : "all", crowd.where());
  if (crowd.was_bound_again())
    text += fmt::format(" After MPI_Init rank {} could still use CPUs {}; it was bound again later.",
                        crowd.victim.rank, crowd.process().binding_at_init->text);
  return text;
}

std::string evidence_of(const Crowd& crowd, std::optional<Reason> reason) {
  const Job& job = *crowd.run.job;
  const Scheduling& own = crowd.victim.scheduling;
  if (reason == Reason::oversubscribed) return too_many_ranks(crowd);
  if (reason == Reason::shared_core) return shared_core(crowd);
  if (reason == Reason::quota)
    return fmt::format("The job's cgroup on {} may use only {:.3g} of its CPUs, and was throttled.",
                       crowd.host().name, crowd.process().cpu_quota.value_or(0));
  if (reason == Reason::threads) {
    const auto omp = job.settings.find("OMP_NUM_THREADS");
    return fmt::format("{} ran {} on {}. OMP_NUM_THREADS was {}.",
                       words::capitalized(words::ranks(crowd.confined)),
                       words::counted(crowd.threads, "busy thread"), crowd.where(),
                       omp == job.settings.end() ? "not set" : omp->second);
  }
  if (reason == Reason::other_process)
    return fmt::format(
        "Rank {} waited for a CPU, although this job had only {} on {}. So something outside the job used "
        "the time{}.",
        crowd.victim.rank, words::counted(crowd.threads, "busy thread"), crowd.where(),
        own.throttled > own.queued / 2 ? ", and not on this system's run queue: the hypervisor or a CPU limit"
                                       : "");
  return fmt::format("Rank {} on {} waited for a CPU. {}", crowd.victim.rank, crowd.host().name,
                     crowd.cpus.empty() ? "The trace does not hold its binding."
                                        : "The trace shows no other work on its CPUs that explains this, so "
                                          "the job's own ranks or helper threads may have met on one.");
}

}  // namespace

// Each rank that waited has a reason of its own, and the one that waited longest speaks for those that share
// it.
Explanations cpu_contention(const Run& run) {
  const auto queued = [](const RankFigures& rank) { return rank.scheduling.queued; };
  const Time most = run.most(queued);
  std::map<std::uint32_t, Machine> machines;
  for (const RankFigures& rank : run.ranks) {
    Machine& machine = machines[run.job->host_of(rank.rank).machine];
    machine.ranks.push_back(rank.rank);
    if (const auto& binding = run.job->ranks[rank.rank].binding; binding && !binding->cpus.empty())
      machine.by_binding[binding->cpus].push_back(&rank);
  }
  const auto crowd_of = [&](const RankFigures& rank) {
    return crowd_around(run, rank, machines[run.job->host_of(rank.rank).machine]);
  };
  std::vector<std::optional<Reason>> reasons(run.job->ranks.size());
  std::set<std::optional<Reason>> seen;
  for (const RankFigures& rank : run.ranks) {
    if (queued(rank) >= least_finding_share * most)
      seen.insert(reasons[rank.rank] = reason_in(crowd_of(rank)));
  }

  Explanations all;
  for (const auto reason : seen) {
    const auto victims = phrases::concerned(
        run, [&](const RankFigures& rank) { return reasons[rank.rank] == reason ? queued(rank) : Time(-1); });
    const Crowd crowd = crowd_of(*victims.worst);
    Explanation& found =
        all.emplace_back(Explanation{reason, victims.most, victims.ranks, evidence_of(crowd, reason)});
    advise(crowd, found);
    if (!std::ranges::includes(crowd.machine.ranks, victims.ranks))
      found.evidence +=
          fmt::format(" In all, {} waited for a CPU.", phrases::ranks_on_hosts(run, victims.ranks));
  }
  return all;
}

}  // namespace mpiwhy::rules
