#include "analyzer/findings/rules.hpp"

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

Explanation mpi_init(const Run& run, Time inside) {
  const auto slow = phrases::concerned(run, &RankFigures::init_time);
  return {Reason::mpi_init, inside, slow.ranks,
          fmt::format("MPI_Init took {} after the last rank had entered it (at most {}, on rank {}).",
                      time(inside), time(slow.most), slow.worst->rank),
          fmt::format("It is paid once, so a longer run dilutes it. If it matters, try {}.",
                      advice::quicker_init(*run.job))};
}

}  // namespace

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
