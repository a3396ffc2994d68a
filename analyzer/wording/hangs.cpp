#include "analyzer/wording/hangs.hpp"

#include <fmt/ranges.h>

namespace mpiwhy::wording {
namespace {

constexpr const char* tell_the_authors =
    "That is a fault in the program. Send this report to its authors; another rank count may avoid it.";

Sentences on_mismatch(const Run& run, std::span<const Unfinished> calls) {
  const Unfinished& call = calls[0];
  return {
      fmt::format(
          "The ranks' collectives do not match: rank {} called {}, where rank {} called {}{}.", call.rank,
          phrases::call(run, call.site), call.disagreeing,
          calls.size() > 1 ? phrases::call(run, calls[1].site) : run.job->functions[call.its_function],
          call.its_function == call.site.function ? " with another root" : ""),
      "That is a fault in the program: all members of a communicator must call the same collectives in the "
      "same order. Send this report to its authors."};
}

Sentences on_cycle(const Run& run, std::span<const Unfinished> cycle) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> waits;
  for (std::size_t i = 0; i < std::min(cycle.size(), most_named); ++i)
    waits.push_back(fmt::format("rank {} waits for rank {} in {}", cycle[i].rank,
                                cycle[(i + 1) % cycle.size()].rank, phrases::call(run, cycle[i].site)));
  if (cycle.size() > most_named)
    waits.push_back(fmt::format("and so on through {}, until rank {} waits for rank {}",
                                words::counted(cycle.size(), "rank"), cycle.back().rank, cycle[0].rank));
  return {fmt::format("It is a deadlock: {}.", fmt::join(waits, "; ")), tell_the_authors};
}

Sentences on_ranks_outside(const Run& run, const Hang& hang) {
  const RankFigures& first = *std::ranges::find(run.ranks, hang.ranks[0], &RankFigures::rank);
  return {fmt::format(
              "{} for {}. Rank {} is {}.",
              hang.waiting_ranks == 1 ? "1 rank waits" : words::number(hang.waiting_ranks) + " ranks wait",
              phrases::ranks_on_hosts(run, hang.ranks), first.rank, place_outside_mpi(run, first)),
          !first.standstill.path ? "Record with sampling on to see where it is, or attach a debugger to it."
          : first.standstill.asleep
              ? "See why that system call does not return."
              : "It is in an endless loop, or in far more work than it has done in one piece before. "
                "Look again later with `mpiwhy report --live` to tell which."};
}

}  // namespace

Sentences sentences_for(const Run& run, const Hang& hang) {
  switch (hang.kind) {
    case Hang::Kind::mismatched_collectives: return on_mismatch(run, hang.calls);
    case Hang::Kind::cycle: return on_cycle(run, hang.calls);
    case Hang::Kind::awaits_ended:
      return {fmt::format("It is a deadlock: rank {} waits in {} for rank {}, which has {}.",
                          hang.calls[0].rank, phrases::call(run, hang.calls[0].site), hang.ended,
                          hang.has_entered_finalize ? "entered MPI_Finalize" : "ended"),
              tell_the_authors};
    case Hang::Kind::all_inside_mpi:
      return {
          fmt::format("Every rank that has not ended is inside MPI, such as rank {} in {}, so none can "
                      "release another.",
                      hang.calls[0].rank, phrases::call(run, hang.calls[0].site)),
          "Either the program waits for a message that nobody sends, or MPI or the network has failed. Run "
          "it on one host to tell which."};
    case Hang::Kind::outside_mpi: break;
  }
  return on_ranks_outside(run, hang);
}

std::string place_outside_mpi(const Run& run, const RankFigures& rank) {
  const auto path = rank.standstill.path;
  if (!path) return "outside MPI";
  const Charge& charge = run.job->charges[*path];
  const std::string function =
      phrases::function(run, share_of(run.job->paths.places[charge.place], charge.kind, 0));
  if (!rank.standstill.asleep) return "computing in " + function;
  return fmt::format("asleep in {}, called from {}", phrases::system_call(run.job->paths.place_of(*path)),
                     function);
}

}  // namespace mpiwhy::wording
