// Cores that the job has and does not use.

#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

using phrases::time;

// Two hyper-threads do at most about 1.4 times the work of one, so a core of its own saves a rank this share.
constexpr double saved_by_a_whole_core = 0.3;

std::uint32_t whole_cores(const Run& run, const RankFigures& rank) {
  constexpr double rounding = 1e-6;
  return static_cast<std::uint32_t>(run.job->ranks[rank.rank].core_share.value_or(0) + rounding);
}

// Unbound ranks on a large host were not given its cores: others may be using them.
bool was_given_its_cores(const Run& run, const RankFigures& rank) {
  const Job& job = *run.job;
  const Process& process = job.ranks[rank.rank];
  const auto map = job.settings.find("OMPI_MCA_rmaps_base_mapping_policy");
  const bool asked = job.settings.contains("SLURM_CPUS_PER_TASK") ||
                     (map != job.settings.end() && (map->second.find("PE=") != std::string::npos ||
                                                    map->second.find("pe=") != std::string::npos));
  const auto cpus = static_cast<double>(process.reach->cpus.size());
  return asked || (process.cpu_share == cpus && cpus < job.host_of(rank.rank).cpus.value_or(0));
}

bool mostly_in_regions(const RankFigures& rank) { return 2 * rank.work.in_parallel_regions > rank.useful; }

Time lost_to_idle_cores(const Run& run, const RankFigures& rank) {
  const std::uint32_t cores = whole_cores(run, rank);
  if (!rank.work.sampled || cores <= rank.work.threads) return {};
  const Time divisible = !mostly_in_regions(rank) && was_given_its_cores(run, rank)
                             ? rank.useful
                             : rank.work.in_parallel_regions;
  return scaled(divisible, 1 - static_cast<double>(rank.work.threads) / cores);
}

Explanation idle_cores(const Run& run) {
  const auto lost = [&](const RankFigures& rank) { return lost_to_idle_cores(run, rank); };
  const auto users = phrases::concerned(run, lost);
  const RankFigures& rank = *users.worst;
  const Job& job = *run.job;
  const std::uint32_t cores = whole_cores(run, rank);
  const auto omp = job.settings.find("OMP_NUM_THREADS");
  Explanation found{Reason::idle_cores, from_seconds(run.mean_seconds(lost)), users.ranks};
  found.evidence = fmt::format(
      "{} had {}{} and kept {} busy. OMP_NUM_THREADS was {}, and rank {} spent {} of its {} in "
      "OpenMP's parallel regions. The saving holds if the work divides evenly.",
      words::capitalized(phrases::ranks_on_hosts(run, users.ranks)), words::counted(cores, "core"),
      users.ranks.size() > 1 ? " each" : "", rank.work.threads,
      omp == job.settings.end() ? "not set" : omp->second, rank.rank, time(rank.work.in_parallel_regions),
      time(rank.useful));
  if (!mostly_in_regions(rank)) {
    found.advice = fmt::format(
        "Run {} ranks on the same cores, or turn on the program's own threads, or ask for fewer cores.",
        job.ranks.size() * cores / rank.work.threads);
  } else if (omp == job.settings.end() || omp->second != std::to_string(rank.work.threads)) {
    found.advice = fmt::format(
        "The program chose its number of threads itself. Set it to {} in its input or arguments.", cores);
  } else {
    const advice::Remedy more = advice::threads(job, cores);
    found.propose(fmt::format("Give each core a thread: try {}.", more.text), more.fix);
  }
  return found;
}

Explanation serial_section(const Run& run) {
  const auto lost = [](const RankFigures& rank) {
    return scaled(rank.work.serial, 1 - 1.0 / rank.work.threads);
  };
  const auto users = phrases::concerned(run, lost);
  const RankFigures& rank = *users.worst;
  const std::vector<FunctionSpread> code = code_of(run, &CodeTime::serial, users.ranks);
  Explanation found{.reason = Reason::serial_section,
                    .lost = from_seconds(run.mean_seconds(lost)),
                    .ranks = users.ranks,
                    .code = {code.begin(), code.end()}};
  found.evidence = fmt::format(
      "On {}, the main thread worked alone for up to {} of {}, while the rank's other {} had nothing to "
      "do.{}",
      phrases::ranks_on_hosts(run, users.ranks), time(rank.work.serial), time(rank.useful),
      rank.work.threads == 2 ? "thread" : words::counted(rank.work.threads - 1, "thread"),
      phrases::functions(run, "Alone, it spent", found.code));
  found.advice = fmt::format(
      "Threads do not share that work, but ranks may. `mpiwhy sweep --layouts {},{}x{}x1` measures that.",
      layout_of(run), run.job->hosts.size(), run.job->ranks_per_host() * rank.work.threads);
  return found;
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

Explanation hyper_threads(const Run& run, const std::vector<Rank>& ranks) {
  const advice::Remedy spread = advice::physical_cores(*run.job);
  return {.ranks = ranks,
          .evidence = fmt::format(
              "{} are bound to hyper-threads that share physical cores, although {} has {} for its ranks.",
              words::capitalized(phrases::ranks_on_hosts(run, ranks)), run.host_of(ranks[0]),
              words::counted(run.job->host_of(ranks[0]).cores_for_job().value_or(0), "core")),
          .advice = fmt::format("Give each rank a physical core: try {}.", spread.text),
          .fix = spread.fix};
}

Explanations unused_cores(const Run& run) {
  Explanations found;
  if (run.most([&](const RankFigures& rank) { return lost_to_idle_cores(run, rank); }) > Time{})
    found.push_back(idle_cores(run));
  if (run.most([](const RankFigures& rank) { return rank.work.serial; }) > Time{})
    found.push_back(serial_section(run));
  if (const std::vector<Rank> ranks = ranks_on_hyper_threads(run); ranks.size() == run.ranks.size()) {
    Explanation& shared = found.emplace_back(hyper_threads(run, ranks));
    shared.reason = Reason::hyper_threads;
    shared.lost = from_seconds(saved_by_a_whole_core * run.mean_seconds(&RankFigures::useful));
    shared.evidence +=
        " No rank had a core to itself, so the seconds are a usual figure, not a measured one.";
  }
  return found;
}

}  // namespace mpiwhy::rules
