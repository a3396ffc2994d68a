#include "analyzer/findings/rules.hpp"

namespace mpiwhy::rules {

using phrases::time;

// Three stretches make the start-up: until the usual rank calls MPI_Init, until the last one does, and until
// the last one is out of it. The longest is the reason.
Finding startup(const Run& run) {
  std::vector<Time> enters;
  for (const RankFigures& rank : run.ranks) enters.push_back(rank.init_enter);
  std::ranges::sort(enters);
  const Time usual = enters[(enters.size() - 1) / 2];
  const Time before = usual - run.start;
  const Time late = enters.back() - usual;
  const Time inside = std::ranges::max(run.ranks, {}, &RankFigures::init_leave).init_leave - enters.back();

  Finding finding;
  if (late >= before && late >= inside) {
    for (const RankFigures& rank : run.ranks) {
      if (2 * (rank.init_enter - usual) >= late) finding.ranks.push_back(rank.rank);
    }
    const RankFigures& last = *std::ranges::max_element(run.ranks, {}, &RankFigures::init_enter);
    finding.reason = "late_rank";
    finding.evidence = fmt::format(
        "{} called MPI_Init up to {} after the others. The last one's process started at {} and ran for {} "
        "before MPI_Init.",
        words::capitalized(phrases::ranks_on_hosts(run, finding.ranks)), time(late),
        time(last.start - run.start), time(last.init_enter - last.start));
    finding.advice =
        last.start - run.start > last.init_enter - last.start
            ? "The launcher was slow to start it. Check that host's prolog, login scripts and name lookup."
            : "Check what that rank does or loads before MPI_Init, and that host's file system.";
  } else if (before >= inside) {
    const auto slow =
        phrases::concerned(run, [](const RankFigures& rank) { return rank.init_enter - rank.start; });
    finding.reason = "before_init";
    finding.ranks = slow.ranks;
    finding.evidence = fmt::format("The usual rank called MPI_Init only after {}; MPI_Init itself took {}.",
                                   time(before), time(inside));
    finding.advice =
        "That time goes to starting the processes, loading libraries or Python modules, and the program's "
        "own "
        "set-up. Try the program and its libraries on a local disk; `LD_DEBUG=statistics` shows the loader's "
        "part.";
  } else {
    const auto slow =
        phrases::concerned(run, [](const RankFigures& rank) { return rank.init_leave - rank.init_enter; });
    finding.reason = "mpi_init";
    finding.ranks = slow.ranks;
    finding.evidence =
        fmt::format("MPI_Init took {} after the last rank had entered it (at most {}, on rank {}).",
                    time(inside), time(slow.most), slow.worst->rank);
    finding.advice = fmt::format("It is paid once, so a longer run dilutes it. If it matters, try {}.",
                                 Dialect(run).quicker_init());
  }
  return finding;
}

Finding shutdown(const Run& run) {
  const Time last_enter = std::ranges::max(run.ranks, {}, &RankFigures::finalize_enter).finalize_enter;
  const auto slow = phrases::concerned(run, [&](const RankFigures& rank) { return rank.end - last_enter; });
  return {
      .ranks = slow.ranks,
      .evidence = fmt::format("MPI_Finalize took {} after the last rank had entered it; {} left it last.",
                              time(slow.most), phrases::ranks_on_hosts(run, std::array{slow.worst->rank})),
      .advice =
          "It is paid once, so a longer run dilutes it. If it matters, record the job under another "
          "launcher or MPI and compare with `mpiwhy diff`."};
}

}  // namespace mpiwhy::rules
