#include <cmath>

#include "analyzer/findings/rules.hpp"

namespace mpiwhy::rules {
namespace {

// The ranks that compete with the one that waited longest for a CPU.
struct Crowd {
  const Run& run;
  const RankFigures& worst;
  std::string waited;               // "waited up to 1.4 s for a CPU"
  std::vector<Rank> on_machine;     // hosts that share a kernel share its CPUs
  std::vector<std::uint32_t> cpus;  // the most crowded binding that the rank overlaps
  std::vector<Rank> confined;       // to those CPUs
  std::size_t threads = 0;          // of the confined ranks
};

std::size_t busy_threads(const Run& run, const RankFigures& rank) {
  const Scheduling& scheduling = rank.scheduling;
  // Threads that have ended are no longer counted, but their CPU time is. That says little of a thread that
  // slept.
  const bool main_was_busy = scheduling.thread_cpu + scheduling.queued > rank.compute / 2;
  const double by_time = main_was_busy && scheduling.thread_cpu > Time{}
                             ? seconds(scheduling.process_cpu) / seconds(scheduling.thread_cpu)
                             : 1;
  return std::lround(
      std::max(run.definitions->number(rank.rank, property::busy_threads).value_or(1), by_time));
}

std::string_view machine_of(const Run& run, Rank rank) {
  return run.definitions->property(rank, property::machine_id).value_or(run.host_of(rank));
}

Crowd crowd_around(const Run& run, const phrases::Concerned& victims) {
  Crowd crowd{run, *victims.worst, fmt::format("waited up to {} for a CPU", phrases::time(victims.most))};
  std::map<std::vector<std::uint32_t>, std::vector<const RankFigures*>> by_binding;
  for (const RankFigures& rank : run.ranks) {
    if (machine_of(run, rank.rank) != machine_of(run, crowd.worst.rank)) continue;
    crowd.on_machine.push_back(rank.rank);
    if (auto cpus = cpus_of(run, rank.rank); !cpus.empty()) by_binding[std::move(cpus)].push_back(&rank);
  }
  const std::vector<std::uint32_t> own = cpus_of(run, crowd.worst.rank);
  for (const auto& [cpus, ranks] : by_binding) {
    if (std::ranges::find_first_of(cpus, own) == cpus.end()) continue;
    std::vector<Rank> confined;
    std::size_t threads = 0;
    for (const auto& [other_cpus, others] : by_binding) {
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

std::string cpus_of_crowd(const Crowd& crowd) {
  return fmt::format("CPU{} {} of {}", crowd.cpus.size() == 1 ? "" : "s", words::ranges(crowd.cpus),
                     crowd.run.host_of(crowd.worst.rank));
}

std::optional<Finding> quota(const Crowd& crowd) {
  const auto limit = crowd.run.definitions->number(crowd.worst.rank, property::cpu_quota);
  const double throttled =
      crowd.run.definitions->number(crowd.worst.rank, property::throttled_ns).value_or(0) / 1e9;
  if (!limit || 3 * throttled < seconds(crowd.worst.scheduling.queued)) return std::nullopt;
  return Finding{
      .reason = "quota",
      .evidence = fmt::format(
          "The job's cgroup on {} may use {:.3g} of its CPUs and was throttled for {}; its ranks {}.",
          crowd.run.host_of(crowd.worst.rank), *limit, words::seconds(throttled), crowd.waited),
      .advice = fmt::format(
          "Raise the container's or job's CPU limit (`cpu.max`; `docker run --cpus`) to at least {}, "
          "or run fewer ranks there.",
          std::max(crowd.threads, crowd.on_machine.size()))};
}

std::optional<Finding> oversubscribed(const Crowd& crowd) {
  const auto cpus = crowd.run.definitions->number(crowd.worst.rank, property::host_cpus);
  if (!cpus || static_cast<double>(crowd.on_machine.size()) <= *cpus) return std::nullopt;
  const auto cores = crowd.run.definitions->number(crowd.worst.rank, property::host_cores).value_or(*cpus);
  const std::string hosts = phrases::hosts(crowd.run, crowd.on_machine);
  const bool one_host = hosts == crowd.run.host_of(crowd.worst.rank);
  return Finding{.reason = "oversubscribed",
                 .evidence = fmt::format("{} ran on the {} of {}{}, and {}.",
                                         words::counted(crowd.on_machine.size(), "rank"),
                                         words::counted(std::lround(*cpus), "CPU"), hosts,
                                         one_host ? "" : ", which are one machine", crowd.waited),
                 .advice = one_host ? fmt::format("Run no more ranks on a host than it has cores. Try {}.",
                                                  Dialect(crowd.run).ranks_per_host(std::lround(cores)))
                                    : fmt::format("Run at most {} on these hosts together.",
                                                  words::counted(std::lround(cores), "rank"))};
}

std::optional<Finding> shared_core(const Crowd& crowd) {
  if (crowd.confined.size() <= crowd.cpus.size()) return std::nullopt;
  Finding finding{.reason = "shared_core",
                  .evidence = fmt::format(
                      "{} are {} bound to {} and {}.", words::capitalized(words::ranks(crowd.confined)),
                      crowd.confined.size() == 2 ? "both" : "all", cpus_of_crowd(crowd), crowd.waited),
                  .advice = fmt::format("Try {}, and remove any `taskset` or CPU list around the job.",
                                        Dialect(crowd.run).bind_to_cores())};
  const auto at_init = crowd.run.definitions->property(crowd.worst.rank, property::cpus_at_init);
  const auto later = crowd.run.definitions->property(crowd.worst.rank, property::cpus);
  if (at_init && later && at_init != later) {
    finding.evidence +=
        fmt::format(" After MPI_Init rank {} could still use CPUs {}; it was bound again later.",
                    crowd.worst.rank, *at_init);
    finding.advice = fmt::format(
        "The program or its thread runtime sets that binding. Unset `GOMP_CPU_AFFINITY`, "
        "`KMP_AFFINITY` and `OMP_PROC_BIND`, or give each rank its own cores first: {}.",
        Dialect(crowd.run).bind_to_cores());
  }
  return finding;
}

std::optional<Finding> threads(const Crowd& crowd) {
  if (crowd.threads <= crowd.cpus.size()) return std::nullopt;
  const auto settings = settings_of(crowd.run);
  const auto omp = settings.find("OMP_NUM_THREADS");
  const std::size_t each = (crowd.threads + crowd.confined.size() - 1) / crowd.confined.size();
  const std::string fitting = std::to_string(crowd.cpus.size() / crowd.confined.size());
  const Dialect dialect(crowd.run);
  return Finding{.reason = "threads",
                 .evidence = fmt::format("{} ran {} on {} and {}. OMP_NUM_THREADS was {}.",
                                         words::capitalized(words::ranks(crowd.confined)),
                                         words::counted(crowd.threads, "busy thread"), cpus_of_crowd(crowd),
                                         crowd.waited, omp == settings.end() ? "not set" : omp->second),
                 .advice = fmt::format(
                     "Try {} (for a threaded BLAS also OPENBLAS_NUM_THREADS or MKL_NUM_THREADS), or give the "
                     "threads their cores with {}.",
                     dialect.set_variable("OMP_NUM_THREADS", fitting), dialect.cores_per_rank(each))};
}

Finding other_process(const Crowd& crowd) {
  const std::string& host = crowd.run.host_of(crowd.worst.rank);
  if (crowd.cpus.empty()) {
    return {.evidence = fmt::format("Rank {} on {} {}. The trace does not hold its binding.",
                                    crowd.worst.rank, host, crowd.waited),
            .advice = "Run `top` on that host during the job to see what shares the CPUs."};
  }
  const bool hypervisor = 2 * crowd.worst.scheduling.throttled > crowd.worst.scheduling.queued;
  const Dialect dialect(crowd.run);
  // Unbound ranks that wait only briefly may just have met on one CPU.
  if (crowd.confined.size() > 1 &&
      20 * crowd.worst.scheduling.queued < crowd.worst.finalize_enter - crowd.worst.init_leave) {
    return {.evidence = fmt::format("Rank {} on {} {}, which is too little to tell why.", crowd.worst.rank,
                                    host, crowd.waited),
            .advice = fmt::format("Try {}, and repeat the run.", dialect.bind_to_cores())};
  }
  return {
      .reason = "other_process",
      .evidence = fmt::format(
          "Rank {} {}, although this job had only {} on {}. So something outside the job used "
          "the time{}.",
          crowd.worst.rank, crowd.waited, words::counted(crowd.threads, "busy thread"), cpus_of_crowd(crowd),
          hypervisor ? ", and not on this system's run queue: the hypervisor or a CPU limit" : ""),
      .advice = fmt::format(
          "Look with `top` on {} during the job, and ask for {}.{}", host, dialect.whole_hosts(),
          crowd.confined.size() > 1
              ? fmt::format(" If nothing else runs, the kernel kept two ranks on one CPU: try {}.",
                            dialect.bind_to_cores())
              : "")};
}

}  // namespace

Finding cpu_contention(const Run& run) {
  const auto victims =
      phrases::concerned(run, [](const RankFigures& rank) { return rank.scheduling.queued; });
  const Crowd crowd = crowd_around(run, victims);
  std::optional<Finding> found;
  for (const auto rule : {quota, oversubscribed, shared_core, threads}) {
    if (!found) found = rule(crowd);
  }
  Finding finding = found ? *found : other_process(crowd);
  finding.ranks = victims.ranks;
  if (!std::ranges::includes(crowd.on_machine, victims.ranks)) {
    finding.evidence +=
        fmt::format(" In all, {} waited for a CPU.", phrases::ranks_on_hosts(run, victims.ranks));
  }
  return finding;
}

}  // namespace mpiwhy::rules
