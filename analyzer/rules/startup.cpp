#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {

namespace {

using phrases::time;

Explanation late_rank(const Run& run, Time usual, Time late) {
  const RankFigures& last = *std::ranges::max_element(run.ranks, {}, &RankFigures::init_enter);
  std::vector<Rank> ranks;
  for (const RankFigures& rank : run.ranks) {
    if (rank.init_enter - usual >= last.init_enter - rank.init_enter) ranks.push_back(rank.rank);
  }
  return {Reason::late_rank, late, ranks,
          fmt::format("{} called MPI_Init up to {} after the others. The last one's process started at {} "
                      "and ran for {} before MPI_Init.",
                      words::capitalized(phrases::ranks_on_hosts(run, ranks)), time(late),
                      time(last.start - run.start), time(last.init_enter - last.start)),
          last.start - run.start > last.init_enter - last.start
              ? "The launcher was slow to start it. Check that host's prolog, login scripts and name lookup."
              : "Check what that rank does or loads before MPI_Init, and that host's file system."};
}

Explanation before_init(const Run& run, Time before, Time inside) {
  return {Reason::before_init, before,
          phrases::concerned(run, [](const RankFigures& rank) { return rank.init_enter - rank.start; }).ranks,
          fmt::format("The usual rank called MPI_Init only after {}; MPI_Init itself took {}.", time(before),
                      time(inside)),
          "That time goes to starting the processes, loading libraries or Python modules, and the program's "
          "own set-up. Try the program and its libraries on a local disk; `LD_DEBUG=statistics` shows the "
          "loader's part."};
}

// Whether MPI_Init computed or waited, and where.
void add_init_samples(const Run& run, Explanation& found) {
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
    (stack.asleep ? library.asleep : library.running) += stack.time;
    library.entries[entry] += stack.time;
    if (stack.asleep) library.system_calls[paths.innermost(stack.path)] += stack.time;
    all += stack.time;
  }
  const Time whole = found.lost * std::ssize(run.ranks);
  if (libraries.empty() || 2 * all < whole) return;
  const auto seconds_of = [&](Time time) { return seconds(found.lost) * part_of(time, all); };
  for (const auto& [path, library] : libraries) {
    for (const auto& [entry, time] : library.entries)
      found.code.push_back(share_of(paths.places[entry], kind_of(paths.places[entry]), seconds_of(time)));
  }
  const Library& most =
      std::ranges::max_element(libraries, {}, [](const auto& entry) { return entry.second.total(); })->second;
  const auto largest = [&](const std::map<std::uint32_t, Time>& times) -> const Place& {
    return paths
        .places[std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first];
  };
  const CodeShare entry = share_of(largest(most.entries), CodeKind::application, 0);
  const bool waited = most.asleep > most.running;
  found.evidence += fmt::format(" For {} of that it {} in {}, under {}.",
                                words::seconds(seconds_of(std::max(most.asleep, most.running))),
                                waited ? "waited" : "computed", entry.library, entry.name);
  if (waited)
    found.evidence += fmt::format(" It slept in {}.", phrases::system_call(largest(most.system_calls)));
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

// Between hosts `ob1` may mean TCP, so it is only for a job that has no use for a fast network.
void skip_probing(const Run& run, Explanation& found) {
  const Job& job = *run.job;
  const double share = share_in_probing(run);
  if (job.mpi != MpiFamily::open_mpi || job.settings.contains("OMPI_MCA_pml") || job.hosts.size() > 1 ||
      2 * share < 1)
    return;
  const advice::Remedy named = advice::set_variables(job, {{"OMPI_MCA_pml", "ob1"}});
  found.propose(fmt::format("It is paid once. On one host Open MPI need not look for a network: try {}, but "
                            "not on several hosts.",
                            named.text),
                named.fix, share * seconds(found.lost));
}

Explanation mpi_init(const Run& run, Time inside) {
  const auto slow = phrases::concerned(run, &RankFigures::init_time);
  Explanation found{
      Reason::mpi_init, inside, slow.ranks,
      fmt::format("MPI_Init took {} after the last rank had entered it (at most {}, on rank {}).",
                  time(inside), time(slow.most), slow.worst->rank),
      fmt::format("It is paid once, so a longer run dilutes it. If it matters, try {}.",
                  advice::other_start(*run.job))};
  add_init_samples(run, found);
  skip_probing(run, found);
  return found;
}

}  // namespace

Explanation launcher(const Run& run) {
  return {.reason = Reason::launcher,
          .evidence = fmt::format(
              "The launcher ran for {} before the first rank started. That time lies outside the wall time.",
              time(run.launch.value_or(Time{}))),
          .advice =
              "Time the same launcher with `hostname` in place of the program. If that is as slow, check "
              "name lookup, login scripts and prologs on these hosts, and the file system that MPI is on."};
}

// Three stretches make the start-up: until the usual rank calls MPI_Init, until the last one does, and until
// the last one is out of it.
Explanations startup(const Run& run) {
  std::vector<Time> enters;
  for (const RankFigures& rank : run.ranks) enters.push_back(rank.init_enter);
  std::ranges::sort(enters);
  const Time usual = enters[(enters.size() - 1) / 2];
  const Time inside = run.most(&RankFigures::init_leave) - enters.back();
  return {late_rank(run, usual, enters.back() - usual), before_init(run, usual - run.start, inside),
          mpi_init(run, inside)};
}

Explanations shutdown(const Run& run) {
  const Time last_enter = run.most(&RankFigures::finalize_enter);
  const auto slow = phrases::concerned(run, [&](const RankFigures& rank) { return rank.end - last_enter; });
  return {
      {.ranks = slow.ranks,
       .evidence = fmt::format("MPI_Finalize took {} after the last rank had entered it; {} left it last.",
                               time(slow.most), phrases::ranks_on_hosts(run, std::array{slow.worst->rank})),
       .advice = "It is paid once, so a longer run dilutes it. If it matters, record the job under another "
                 "launcher or MPI and compare with `mpiwhy diff`."}};
}

}  // namespace mpiwhy::rules
