// Cores that the job has and does not use.

#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// Two hyper-threads do at most about 1.4 times the work of one, so a core of its own may save a rank this
// share. Where no rank had one, the trace cannot show it.
constexpr double saved_by_a_whole_core = 0.3;

std::uint32_t whole_cores(const Run& run, const RankFigures& rank) {
  constexpr double rounding = 1e-6;
  return static_cast<std::uint32_t>(run.job->ranks[rank.rank].core_share.value_or(0) + rounding);
}

// Unbound ranks on a large host were not given its cores: others may be using them.
bool was_given_its_cores(const Run& run, const RankFigures& rank) {
  const Job& job = *run.job;
  const Process& process = job.ranks[rank.rank];
  const std::string map = job.setting("OMPI_MCA_rmaps_base_mapping_policy").value_or("");
  const bool asked = job.settings.contains("SLURM_CPUS_PER_TASK") || map.find("PE=") != std::string::npos ||
                     map.find("pe=") != std::string::npos;
  const auto cpus = static_cast<double>(process.reach->cpus.size());
  return asked || (process.cpu_share == cpus && cpus < job.host_of(rank.rank).cpus.value_or(0));
}

bool has_gpu(const Run& run, const RankFigures& rank) {
  return rank.gpu.is_user || rank.gpu.busy > Time{} ||
         (run.job->uses_gpus && run.job->ranks[rank.rank].has_unsampled_threads);
}

// What the idle cores would take off `divisible`, if it divides evenly.
Time lost_to_idle_cores(const Run& run, const RankFigures& rank, Time divisible) {
  const std::uint32_t cores = whole_cores(run, rank);
  if (!rank.work.sampled || cores <= rank.work.threads) return {};
  return scaled(divisible, 1 - static_cast<double>(rank.work.threads) / cores);
}

}  // namespace

std::vector<Rank> ranks_on_hyper_threads(const Run& run) {
  std::vector<Rank> found;
  for (const auto& ranks : ranks_by_host(run)) {
    const Host& host = run.job->host_of(ranks[0]->rank);
    std::map<std::uint32_t, std::vector<Rank>> by_core;
    std::map<std::uint32_t, std::set<std::uint32_t>> cpus_in_use;
    std::size_t threads = 0;
    for (const RankFigures* rank : ranks) {
      threads += rank->work.threads;
      const auto& reach = run.job->ranks[rank->rank].reach;
      if (!reach || host.cores_under(*reach).size() != 1) continue;
      by_core[host.core_of(reach->cpus[0])].push_back(rank->rank);
      cpus_in_use[host.core_of(reach->cpus[0])].insert(reach->cpus.begin(), reach->cpus.end());
    }
    if (threads > host.cores_for_job().value_or(0)) continue;
    for (const auto& [core, sharers] : by_core) {
      if (sharers.size() > 1 && sharers.size() <= cpus_in_use[core].size())
        found.insert(found.end(), sharers.begin(), sharers.end());
    }
  }
  std::ranges::sort(found);
  return found;
}

// Parallel regions are written to be divided. That any other work can be is only assumed, and not where the
// work may be a GPU's.
Explanations idle_cores(const Run& run, double unexplained) {
  using Figure = std::function<Time(const RankFigures&)>;
  const Figure in_regions = [&](const RankFigures& rank) {
    return lost_to_idle_cores(run, rank, rank.work.in_parallel_regions);
  };
  const Figure in_all = [&](const RankFigures& rank) {
    const Time lost = lost_to_idle_cores(run, rank, rank.useful);
    return lost > Time{} && !has_gpu(run, rank) && 2 * rank.work.in_parallel_regions <= rank.useful &&
                   was_given_its_cores(run, rank)
               ? lost
               : in_regions(rank);
  };
  const bool is_assumed = run.mean_seconds(in_regions) < least_finding_share * seconds(run.wall) &&
                          run.sum(in_all) > run.sum(in_regions);
  const Figure& lost = is_assumed ? in_all : in_regions;
  const Concerned users = concerned(run, lost);
  if (users.most <= Time{}) return {};
  const RankFigures& rank = *users.worst;
  const evidence::IdleCores seen{rank.rank, whole_cores(run, rank), rank.work.threads,
                                 rank.work.in_parallel_regions, rank.useful};
  Explanation found{Reason::idle_cores, std::min(run.mean_seconds(lost), unexplained),
                    is_assumed ? Basis::assumed : Basis::modelled, users.ranks, seen};
  // Otherwise the program has chosen the number itself.
  if (seen.is_threaded() && run.job->setting("OMP_NUM_THREADS") == std::to_string(seen.threads))
    found.offer(advice::threads(*run.job, seen.cores));
  return {found};
}

Explanations serial_section(const Run& run, double unexplained) {
  const auto lost = [](const RankFigures& rank) {
    return scaled(rank.work.serial, 1 - 1.0 / rank.work.threads);
  };
  const Concerned users = concerned(run, lost);
  if (users.most <= Time{}) return {};
  const RankFigures& rank = *users.worst;
  const std::vector<FunctionSpread> code = code_of(run, &CodeTime::serial, users.ranks);
  return {{Reason::serial_section,
           std::min(run.mean_seconds(lost), unexplained),
           Basis::modelled,
           users.ranks,
           evidence::SerialSection{rank.work.threads, rank.work.serial, rank.useful},
           {code.begin(), code.end()},
           {},
           places_of(run, Cause::compute, [&](const Spent& spent) {
             const std::string& function = run.places.all[spent.place].caller.caller;
             return !code.empty() && std::ranges::any_of(code, [&](const FunctionSpread& one) {
               return 3 * one.seconds >= code[0].seconds &&
                      (plain_name(one.name) == function ||
                       one.name == run.places.all[spent.place].from.caller);
             });
           })}};
}

Explanations hyper_threads(const Run& run, double unexplained) {
  const std::vector<Rank> ranks = ranks_on_hyper_threads(run);
  if (ranks.size() != run.ranks.size()) return {};
  const double on_cores =
      unexplained - run.mean_seconds([](const RankFigures& rank) { return rank.gpu.blocked; });
  if (on_cores <= 0) return {};
  Explanation found{Reason::hyper_threads, saved_by_a_whole_core * on_cores, Basis::assumed, ranks,
                    evidence::HyperThreads{run.job->host_of(ranks[0]).cores_for_job().value_or(0)}};
  // The other hyper-thread halves a core's speed at worst.
  found.offer(advice::physical_cores(*run.job), Saving::up_to(computing_of(run) / 2));
  return {found};
}

}  // namespace mpiwhy::rules
