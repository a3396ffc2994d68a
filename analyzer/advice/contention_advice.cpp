#include "analyzer/advice/contention_advice.hpp"

#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/advice/remedies.hpp"

namespace mpiwhy::advice {
namespace {

bool has_cores_for(const Job& job, const evidence::Contenders& seen, std::size_t threads_each) {
  return seen.machine_ranks * threads_each <= cores_to_have(job, job.host_of(seen.rank));
}

// If the same work remains for the same CPUs, only spinning and waiting for a partner's turn would go.
double saved_by_fitting(const Run& run, std::span<const Rank> ranks, std::size_t cpus) {
  Time work{};
  for (const RankFigures& rank : run.ranks) {
    if (std::ranges::binary_search(ranks, rank.rank)) work += std::max(rank.work.all_threads, rank.useful);
  }
  const double now = run.causes.or_zero(Cause::cpu_contention) + computing_of(run) +
                     run.causes.or_zero(Cause::imbalance) + run.causes.or_zero(Cause::serialization);
  return now - seconds(work) / static_cast<double>(cpus);
}

bool is_worthwhile(const Run& run, double saves) {
  return saves >= 2 * least_finding_share * seconds(run.wall);
}

}  // namespace

void for_too_many_ranks(const Run& run, const evidence::Oversubscribed& seen, Explanation& found) {
  const Job& job = *run.job;
  if (seen.is_one_host && job.ranks_per_host() <= seen.cores && !job.uses_gpus)
    return found.offer(ranks_per_host(job, job.ranks_per_host()));
  const double saves = saved_by_fitting(run, seen.ranks, seen.cores);
  if (!is_worthwhile(run, saves)) return;
  found.offer(yield(job), Saving::of(saves));
  if (job.uses_gpus) return;  // a GPU may come with its rank
  found.offer(seen.is_one_host ? fewer_ranks(job, seen.cores) : Remedy{Action::ranks_per_machine, seen.cores},
              Saving::of(saves));
}

void for_shared_core(const Run& run, const evidence::Contenders& seen, Explanation& found) {
  const Job& job = *run.job;
  const std::optional<Remedy> free = unbound_threads(job);
  if (seen.was_bound_again) return found.offer(free);
  const std::size_t each = seen.threads_each();
  // Hosts on one machine would each bind to its first cores.
  const Remedy apart = !seen.is_one_host || !has_cores_for(job, seen, 1) ? unbind(job)
                       : each > 1 && has_cores_for(job, seen, each)      ? cores_per_rank(job, each)
                                                                         : bind_to_cores(job);
  for (Remedy remedy : {apart, unbind(job)}) {
    // A thread runtime may also bind before MPI_Init, and then looks like the launcher.
    if (remedy.fix && free && free->fix) remedy.fix->add(*free->fix);
    found.offer(remedy);
  }
}

void for_threads(const Run& run, const evidence::Contenders& seen, Explanation& found) {
  if (seen.was_bound_again) return for_shared_core(run, seen, found);
  const Job& job = *run.job;
  const double saves = saved_by_fitting(run, seen.confined, seen.cpus.size());
  if (has_cores_for(job, seen, seen.threads_each())) {
    if (seen.is_one_host) found.offer(cores_per_rank(job, seen.threads_each()));
    found.offer(unbind(job));
  } else if (!is_worthwhile(run, saves)) {
    return;
  }
  found.offer(threads(job, std::max<std::size_t>(seen.cpus.size() / seen.confined.size(), 1)),
              Saving::of(saves));
}

// Under Slurm an idle CPU may be another job's.
void for_other_process(const Run& run, const evidence::OtherProcess& seen, Explanation& found) {
  const Host& host = run.job->host_of(seen.rank);
  if (seen.idle_cpus >= seen.threads && cores_to_have(*run.job, host) == host.cores_for_job())
    found.offer(unbind(*run.job));
}

}  // namespace mpiwhy::advice
