#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/rules.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::rules {
namespace {

Explanation late_rank(const Run& run, Time usual, double seconds) {
  const RankFigures& last = *std::ranges::max_element(run.ranks, {}, &RankFigures::init_enter);
  Explanation found{.reason = Reason::late_rank,
                    .seconds = seconds,
                    .evidence = evidence::LateRank{last.init_enter - usual, last.start - run.start,
                                                   last.init_enter - last.start}};
  for (const RankFigures& rank : run.ranks) {
    if (rank.init_enter - usual >= last.init_enter - rank.init_enter) found.ranks.push_back(rank.rank);
  }
  return found;
}

// Whether MPI_Init computed or waited, and where. Adds the functions to `found`.
std::optional<evidence::SlowInit::Library> busiest_library(const Run& run, Time inside, Explanation& found) {
  struct Library {
    Time running{}, asleep{};
    std::map<std::uint32_t, Time> entries, system_calls;
    Time total() const { return running + asleep; }
  };
  const CallPaths& paths = run.job->paths;
  std::map<std::string, Library> libraries;
  Time all{};
  for (const StackTime& stack : run.profile.init_stacks) {
    const std::uint32_t entry = entry_to_library(paths, stack.path);
    Library& library = libraries[paths.places[entry].library];
    (stack.is_asleep() ? library.asleep : library.running) += stack.time;
    library.entries[entry] += stack.time;
    if (stack.is_asleep()) library.system_calls[paths.innermost(stack.path)] += stack.time;
    all += stack.time;
  }
  if (libraries.empty() || 2 * all < inside * std::ssize(run.ranks)) return std::nullopt;
  const auto seconds_in = [&](Time time) { return seconds(inside) * part_of(time, all); };
  for (const auto& [path, library] : libraries) {
    for (const auto& [entry, time] : library.entries)
      found.code.push_back(share_of(paths.places[entry], kind_of(paths.places[entry]), seconds_in(time)));
  }
  const Library& most =
      std::ranges::max_element(libraries, {}, [](const auto& entry) { return entry.second.total(); })->second;
  evidence::SlowInit::Library seen{share_of(paths.places[largest_in(most.entries)], CodeKind::application,
                                            seconds_in(std::max(most.asleep, most.running)))};
  if (most.asleep > most.running) seen.system_call = paths.places[largest_in(most.system_calls)];
  return seen;
}

// Of the samples in MPI_Init, those under a library of a fast network.
double share_in_probing(const Run& run) {
  const CallPaths& paths = run.job->paths;
  const auto probes = [&](std::uint32_t path) {
    const std::string& library = paths.places[entry_to_library(paths, path)].library;
    return std::ranges::any_of(
        std::array{"libpsm", "libinfinipath", "libfabric", "libuc", "libibverbs", "mca_mtl_", "mca_pml_ucx"},
        [&](const char* name) { return library.find(name) != std::string::npos; });
  };
  Time all{}, probing{};
  for (const StackTime& stack : run.profile.init_stacks) {
    all += stack.time;
    if (probes(stack.path)) probing += stack.time;
  }
  return part_of(probing, all);
}

Explanation mpi_init(const Run& run, Time inside, double seconds) {
  const Concerned slow = concerned(run, &RankFigures::init_time);
  Explanation found{.reason = Reason::mpi_init, .seconds = seconds, .ranks = slow.ranks};
  found.evidence =
      evidence::SlowInit{inside, slow.most, slow.worst->rank, busiest_library(run, inside, found)};
  if (const double share = share_in_probing(run); 2 * share >= 1)
    found.offer(advice::skip_probing(*run.job), Saving::of(share * seconds));
  return found;
}

}  // namespace

// Three stretches make the start-up: until the usual rank calls MPI_Init, until the last one does, and until
// the last one is out of it.
Explanations startup(const Run& run, double unexplained) {
  std::vector<Time> enters;
  for (const RankFigures& rank : run.ranks) enters.push_back(rank.init_enter);
  const Time usual = quantile(enters, 0.5), last = std::ranges::max(enters),
             end = run.most(&RankFigures::init_leave);
  const auto part = [&](Time stretch) { return unexplained * part_of(stretch, end - run.start); };
  const Explanation before{
      .reason = Reason::before_init,
      .seconds = part(usual - run.start),
      .ranks = concerned(run, [](const RankFigures& rank) { return rank.init_enter - rank.start; }).ranks,
      .evidence = evidence::BeforeInit{usual - run.start, end - last}};
  return {late_rank(run, usual, part(last - usual)), before, mpi_init(run, end - last, part(end - last))};
}

Explanations shutdown(const Run& run, double unexplained) {
  const Time last_enter = run.most(&RankFigures::finalize_enter);
  const Concerned slow = concerned(run, [&](const RankFigures& rank) { return rank.end - last_enter; });
  return {{.seconds = unexplained,
           .ranks = slow.ranks,
           .evidence = evidence::SlowFinalize{slow.most, slow.worst->rank}}};
}

}  // namespace mpiwhy::rules
