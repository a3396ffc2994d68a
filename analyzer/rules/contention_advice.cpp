// What would give a crowd of ranks their CPUs, on the hosts that they have.

#include "analyzer/rules/contention_advice.hpp"

#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/advice/remedies.hpp"

namespace mpiwhy::rules {
namespace {

using advice::Remedy;

std::size_t threads_each(const Crowd& crowd) {
  return std::max<std::size_t>(
      (crowd.threads + crowd.confined.size() - 1) / std::max<std::size_t>(crowd.confined.size(), 1), 1);
}

bool has_cores_for(const Crowd& crowd, std::size_t each) {
  return crowd.machine.ranks.size() * each <= cores_to_have(*crowd.run.job, crowd.host());
}

// The same work remains for the same CPUs. Only spinning, and waiting for a partner's turn, would go.
double saved_by_fitting(const Crowd& crowd, std::span<const Rank> ranks, std::size_t cpus) {
  const Run& run = crowd.run;
  Time work{};
  for (const RankFigures& rank : run.ranks) {
    if (std::ranges::binary_search(ranks, rank.rank)) work += std::max(rank.work.all_threads, rank.useful);
  }
  const double now = run.causes.or_zero(Cause::cpu_contention) + run.causes.or_zero(Cause::compute) +
                     run.causes.or_zero(Cause::imbalance) + run.causes.or_zero(Cause::serialization);
  return now - seconds(work) / static_cast<double>(cpus);
}

bool is_worthwhile(const Crowd& crowd, double saves) {
  return saves >= 2 * least_finding_share * seconds(crowd.run.wall);
}

// Open MPI's ranks give up their CPU while they wait if they are told to, or know that they are too many.
bool could_yield(const Job& job) {
  const auto yields = job.settings.find("OMPI_MCA_mpi_yield_when_idle"),
             crowded = job.settings.find("OMPI_MCA_mpi_oversubscribe");
  const auto is_on = [&](auto setting) {
    return setting != job.settings.end() && setting->second != "0" && setting->second != "false";
  };
  return job.mpi == MpiFamily::open_mpi && !is_on(yields == job.settings.end() ? crowded : yields);
}

void for_too_many_ranks(const Crowd& crowd, Explanation& found) {
  const Job& job = *crowd.run.job;
  const std::size_t cores = std::max(cores_to_have(job, crowd.host()), 1U), even = job.ranks_per_host();
  const double saves = saved_by_fitting(crowd, crowd.machine.ranks, cores);
  if (crowd.is_one_host() && even <= cores) {
    const Remedy spread = advice::ranks_per_host(job, even);
    found.propose(fmt::format("The other hosts have room: try {}.", spread.text), spread.fix);
  } else if (!is_worthwhile(crowd, saves)) {
    found.advice = fmt::format(
        "Only more cores would cure it: on these {}, fewer ranks have the same work to do.", cores);
  } else if (could_yield(job)) {
    const Remedy yield = advice::set_variables(job, {{"OMPI_MCA_mpi_yield_when_idle", "1"}});
    found.propose(fmt::format("Ranks that wait keep the CPUs busy. Short of more cores, try {}.", yield.text),
                  yield.fix, saves);
    if (crowd.is_one_host()) found.or_else(advice::fewer_ranks(job, cores).fix, saves);
  } else {
    const Remedy fewer = crowd.is_one_host()
                             ? advice::fewer_ranks(job, cores)
                             : Remedy{words::counted(cores, "rank") + " on these hosts together"};
    found.propose(fmt::format("Run no more ranks than there are cores: try {}.", fewer.text), fewer.fix,
                  saves);
  }
}

void for_shared_core(const Crowd& crowd, Explanation& found) {
  const Job& job = *crowd.run.job;
  const Remedy free = advice::unbound_threads(job);
  if (crowd.was_bound_again()) {
    return found.propose(free.fix
                             ? fmt::format("The thread runtime sets that binding: run the job {}.", free.text)
                             : "The program sets that binding itself. Look for an option of its own, such as "
                               "`-pin off` in GROMACS.",
                         free.fix);
  }
  const std::size_t each = threads_each(crowd);
  // Hosts on one machine would each bind to its first cores.
  const Remedy apart = !crowd.is_one_host() || !has_cores_for(crowd, 1) ? advice::unbind(job)
                       : each > 1 && has_cores_for(crowd, each)         ? advice::cores_per_rank(job, each)
                                                                        : advice::bind_to_cores(job);
  // A thread runtime may also bind before MPI_Init, and then looks like the launcher.
  found.propose(
      fmt::format("Try {}, {}.", apart.text, free.fix ? free.text : "without any `taskset` or list of CPUs"),
      apart.fix);
  found.or_else(advice::unbind(job).fix);
  if (!found.fix || !free.fix) return;
  found.fix->add(*free.fix);
  for (Fix& other : found.other_fixes) other.add(*free.fix);
}

void for_threads(const Crowd& crowd, Explanation& found) {
  const Job& job = *crowd.run.job;
  const std::size_t each = threads_each(crowd);
  if (crowd.was_bound_again()) return for_shared_core(crowd, found);
  const double saves = saved_by_fitting(crowd, crowd.confined, crowd.cpus.size());
  const Remedy fewer = advice::threads(
      job, std::max<std::size_t>(crowd.cpus.size() / std::max<std::size_t>(crowd.confined.size(), 1), 1));
  if (has_cores_for(crowd, each)) {
    const Remedy cores = crowd.is_one_host() ? advice::cores_per_rank(job, each) : advice::unbind(job);
    found.or_else(advice::unbind(job).fix);
    found.or_else(fewer.fix, saves);
    return found.propose(
        fmt::format("The job has a core for each thread, but does not use them: try {}.", cores.text),
        cores.fix);
  }
  if (!is_worthwhile(crowd, saves)) {
    found.advice = fmt::format(
        "Only more cores would cure it, {} for each rank: fewer threads have the same work to do.", each);
    return;
  }
  found.propose(fmt::format("Run no more threads than there are cores: try {}.", fewer.text), fewer.fix,
                saves);
}

// Under Slurm an idle CPU may be another job's.
void for_other_process(const Crowd& crowd, Explanation& found) {
  constexpr double mostly_idle = 0.3;
  const Job& job = *crowd.run.job;
  const Host& host = crowd.host();
  const std::size_t idle = std::ranges::count_if(host.load_of, [&](const auto& entry) {
    return entry.second < mostly_idle && !std::ranges::binary_search(crowd.cpus, entry.first) &&
           (!host.cpuset || std::ranges::binary_search(host.cpuset->cpus, entry.first));
  });
  if (idle >= crowd.threads && cores_to_have(job, host) == host.cores_for_job()) {
    const Remedy free = advice::unbind(job);
    return found.propose(fmt::format("{} idle meanwhile: try {}.",
                                     idle == 1 ? "Another CPU was" : "Other CPUs were", free.text),
                         free.fix);
  }
  found.advice = fmt::format("Look with `top` on {} during the job, and ask for {}.", host.name,
                             advice::whole_hosts(job));
  if (crowd.confined.size() > 1)
    found.advice += fmt::format(" If nothing else runs, the kernel kept two ranks on one CPU: try {}.",
                                advice::bind_to_cores(job).text);
}

}  // namespace

void advise(const Crowd& crowd, Explanation& found) {
  if (found.reason == Reason::oversubscribed) return for_too_many_ranks(crowd, found);
  if (found.reason == Reason::shared_core) return for_shared_core(crowd, found);
  if (found.reason == Reason::threads) return for_threads(crowd, found);
  if (found.reason == Reason::other_process) return for_other_process(crowd, found);
  if (found.reason == Reason::quota)
    found.advice = fmt::format(
        "Raise the container's or job's CPU limit (`cpu.max`; `docker run --cpus`) to at least {}.",
        std::max(crowd.threads, crowd.machine.ranks.size()));
  else if (crowd.cpus.empty())
    found.advice = "Run `top` on that host during the job to see what shares the CPUs.";
  else
    found.advice = fmt::format("Try {}, and repeat the run.", advice::bind_to_cores(*crowd.run.job).text);
}

}  // namespace mpiwhy::rules
