#include <cmath>

#include "analyzer/findings/rules.hpp"

namespace mpiwhy::rules {
namespace {

// Below this share of their time, unbound ranks may just have met on one CPU.
constexpr double least_telling_wait = 0.05;

// The ranks whose hosts share one kernel, and so its CPUs.
struct Machine {
  std::vector<Rank> ranks;
  std::map<std::vector<std::uint32_t>, std::vector<const RankFigures*>> by_binding;
};

// The ranks that compete with one that waited for a CPU.
struct Crowd {
  const Run& run;
  const RankFigures& victim;
  const Machine& machine;
  std::vector<std::uint32_t> cpus;  // the most crowded binding that the victim overlaps
  std::vector<Rank> confined;       // to those CPUs
  std::size_t threads = 0;          // of the confined ranks

  const Process& process() const { return run.job->ranks[victim.rank]; }
  const Host& host() const { return run.job->host_of(victim.rank); }
  std::string waited() const {
    return fmt::format("waited up to {} for a CPU", phrases::time(victim.scheduling.queued));
  }
  std::string where() const {
    return fmt::format("CPU{} {} of {}", cpus.size() == 1 ? "" : "s", words::ranges(cpus), host().name);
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

// The first that the evidence shows.
std::optional<Reason> reason_in(const Crowd& crowd) {
  const Time queued = crowd.victim.scheduling.queued;
  if (crowd.process().cpu_quota && phrases::is_notable(crowd.process().throttled, queued))
    return Reason::quota;
  if (crowd.machine.ranks.size() > crowd.host().cpus.value_or(UINT32_MAX)) return Reason::oversubscribed;
  if (crowd.confined.size() > crowd.cpus.size()) return Reason::shared_core;
  if (crowd.threads > crowd.cpus.size()) return Reason::threads;
  const bool job_fits = !crowd.cpus.empty();
  const bool waited_long =
      part_of(queued, crowd.victim.finalize_enter - crowd.victim.init_leave) >= least_telling_wait;
  if (job_fits && (crowd.confined.size() == 1 || waited_long)) return Reason::other_process;
  return std::nullopt;
}

Explanation quota(const Crowd& crowd) {
  return {.evidence = fmt::format(
              "The job's cgroup on {} may use {:.3g} of its CPUs and was throttled for {}; its ranks {}.",
              crowd.host().name, crowd.process().cpu_quota.value_or(0),
              phrases::time(crowd.process().throttled), crowd.waited()),
          .advice = fmt::format("Raise the container's or job's CPU limit (`cpu.max`; `docker run --cpus`) "
                                "to at least {}, or run fewer ranks there.",
                                std::max(crowd.threads, crowd.machine.ranks.size()))};
}

Explanation oversubscribed(const Crowd& crowd) {
  const std::uint32_t cpus = crowd.host().cpus.value_or(0);
  const std::uint32_t cores = crowd.host().cores.value_or(cpus);
  const std::string hosts = phrases::hosts(crowd.run, crowd.machine.ranks);
  const bool one_host = hosts == crowd.host().name;
  return {.evidence = fmt::format(
              "{} ran on the {} of {}{}, and {}.", words::counted(crowd.machine.ranks.size(), "rank"),
              words::counted(cpus, "CPU"), hosts, one_host ? "" : ", which are one machine", crowd.waited()),
          .advice = one_host ? fmt::format("Run no more ranks on a host than it has cores. Try {}.",
                                           advice::ranks_per_host(*crowd.run.job, cores))
                             : fmt::format("Run at most {} on these hosts together.",
                                           words::counted(cores, "rank"))};
}

Explanation shared_core(const Crowd& crowd) {
  const std::string bind = advice::bind_to_cores(*crowd.run.job);
  Explanation found{
      .evidence =
          fmt::format("{} are {} bound to {} and {}.", words::capitalized(words::ranks(crowd.confined)),
                      crowd.confined.size() == 2 ? "both" : "all", crowd.where(), crowd.waited()),
      .advice = fmt::format("Try {}, and remove any `taskset` or CPU list around the job.", bind)};
  if (const auto& at_init = crowd.process().binding_at_init; at_init && at_init != crowd.process().binding) {
    found.evidence +=
        fmt::format(" After MPI_Init rank {} could still use CPUs {}; it was bound again later.",
                    crowd.victim.rank, at_init->text);
    found.advice = fmt::format(
        "The program or its thread runtime sets that binding. Unset `GOMP_CPU_AFFINITY`, `KMP_AFFINITY` and "
        "`OMP_PROC_BIND`, or give each rank its own cores first: {}.",
        bind);
  }
  return found;
}

Explanation threads(const Crowd& crowd) {
  const Job& job = *crowd.run.job;
  const auto omp = job.settings.find("OMP_NUM_THREADS");
  const std::size_t each = (crowd.threads + crowd.confined.size() - 1) / crowd.confined.size();
  const std::string fitting = std::to_string(crowd.cpus.size() / crowd.confined.size());
  return {.evidence = fmt::format("{} ran {} on {} and {}. OMP_NUM_THREADS was {}.",
                                  words::capitalized(words::ranks(crowd.confined)),
                                  words::counted(crowd.threads, "busy thread"), crowd.where(), crowd.waited(),
                                  omp == job.settings.end() ? "not set" : omp->second),
          .advice = fmt::format("Try {} (for a threaded BLAS also OPENBLAS_NUM_THREADS or MKL_NUM_THREADS), "
                                "or give the threads their cores with {}.",
                                advice::set_variable(job, "OMP_NUM_THREADS", fitting),
                                advice::cores_per_rank(job, each))};
}

Explanation other_process(const Crowd& crowd) {
  const Job& job = *crowd.run.job;
  const bool mostly_off_the_queue = crowd.victim.scheduling.throttled > crowd.victim.scheduling.queued / 2;
  return {
      .evidence = fmt::format(
          "Rank {} {}, although this job had only {} on {}. So something outside the job used the time{}.",
          crowd.victim.rank, crowd.waited(), words::counted(crowd.threads, "busy thread"), crowd.where(),
          mostly_off_the_queue ? ", and not on this system's run queue: the hypervisor or a CPU limit" : ""),
      .advice = fmt::format(
          "Look with `top` on {} during the job, and ask for {}.{}", crowd.host().name,
          advice::whole_hosts(job),
          crowd.confined.size() > 1
              ? fmt::format(" If nothing else runs, the kernel kept two ranks on one CPU: try {}.",
                            advice::bind_to_cores(job))
              : "")};
}

Explanation untold_wait(const Crowd& crowd) {
  const std::string who =
      fmt::format("Rank {} on {} {}", crowd.victim.rank, crowd.host().name, crowd.waited());
  if (crowd.cpus.empty()) {
    return {.evidence = who + ". The trace does not hold its binding.",
            .advice = "Run `top` on that host during the job to see what shares the CPUs."};
  }
  return {.evidence = who + ", which is too little to tell why.",
          .advice = fmt::format("Try {}, and repeat the run.", advice::bind_to_cores(*crowd.run.job))};
}

Explanation described(const Crowd& crowd, std::optional<Reason> reason) {
  if (reason == Reason::quota) return quota(crowd);
  if (reason == Reason::oversubscribed) return oversubscribed(crowd);
  if (reason == Reason::shared_core) return shared_core(crowd);
  if (reason == Reason::threads) return threads(crowd);
  return reason == Reason::other_process ? other_process(crowd) : untold_wait(crowd);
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
    Explanation& found = all.emplace_back(described(crowd, reason));
    found.reason = reason;
    found.lost = victims.most;
    found.ranks = victims.ranks;
    if (!std::ranges::includes(crowd.machine.ranks, victims.ranks))
      found.evidence +=
          fmt::format(" In all, {} waited for a CPU.", phrases::ranks_on_hosts(run, victims.ranks));
  }
  return all;
}

}  // namespace mpiwhy::rules
