#include "analyzer/wording/hangs.hpp"

#include <fmt/ranges.h>

#include "analyzer/rules/cause_places.hpp"

namespace mpiwhy::wording {
namespace {

const RankFigures& figures_of(const Run& run, Rank rank) {
  return *std::ranges::lower_bound(run.ranks, rank, {}, &RankFigures::rank);
}

constexpr const char* tell_the_authors =
    "Send this report to the program's authors; another rank count may avoid the fault.";

// Two of these must fit a finding. What is left out is in the table of the stopped job.
std::string brief_call(const Run& run, Site site) {
  constexpr std::size_t longest = 90;
  if (std::string whole = phrases::call(run, site); whole.size() <= longest) return whole;
  const Place& place = run.job->paths.place_of(site.path);
  if (place.file.empty()) return run.function_of(site);
  return fmt::format("{} at {}:{}", run.function_of(site), place.file.substr(place.file.rfind('/') + 1),
                     place.line);
}

Sentences on_mismatch(const Run& run, std::span<const Unfinished> calls) {
  const Unfinished& call = calls[0];
  return {
      fmt::format("The ranks' collectives do not match: rank {} called {}, where rank {} called {}{}.",
                  call.rank, brief_call(run, call.site), call.disagreeing,
                  calls.size() > 1 ? brief_call(run, calls[1].site) : run.job->functions[call.its_function],
                  call.its_function == call.site.function ? " with another root" : ""),
      "All members of a communicator must call the same collectives in the same order. Send this report to "
      "the program's authors."};
}

Sentences on_cycle(const Run& run, std::span<const Unfinished> cycle) {
  const auto wait = [&](std::size_t i) {
    return fmt::format("{} waits for rank {} in {}", cycle[i].rank, cycle[(i + 1) % cycle.size()].rank,
                       brief_call(run, cycle[i].site));
  };
  std::string text = "Rank " + wait(0);
  if (cycle.size() > 1) text += "; rank " + wait(1);
  if (cycle.size() == 3) text += fmt::format("; and rank {} waits for rank {}", cycle[2].rank, cycle[0].rank);
  if (cycle.size() > 3)
    text += fmt::format("; and so on through {}, until rank {} waits for rank {}",
                        words::counted(cycle.size(), "rank"), cycle.back().rank, cycle[0].rank);
  return {text + '.', tell_the_authors};
}

Sentences on_ranks_inside(const Run& run, const Unfinished& call) {
  const bool polls = figures_of(run, call.rank).standstill.polling.has_value();
  return {
      fmt::format("Every rank that has not ended waits in MPI, so none can release another. Rank {} {} {}.",
                  call.rank, polls ? "polls in vain with" : "is in", brief_call(run, call.site)),
      "Either the program waits for a message that nobody sends, or MPI or the network has failed. Run "
      "it on one host to tell which."};
}

Sentences on_ranks_outside(const Run& run, const Hang& hang) {
  const RankFigures& first = figures_of(run, hang.ranks[0]);
  std::string text = fmt::format(
      "Rank {} on {} is {}{}. {} for {}", first.rank, run.host_of(first.rank), place_outside_mpi(run, first),
      hang.ranks.size() > 1
          ? fmt::format(", and {} more outside MPI",
                        words::number(hang.ranks.size() - 1) + (hang.ranks.size() == 2 ? " is" : " are"))
          : "",
      hang.waiting_ranks == 1 ? "1 rank waits" : words::number(hang.waiting_ranks) + " ranks wait",
      hang.ranks.size() == 1 ? "it" : "them");
  if (!hang.calls.empty())
    text += fmt::format("{} in {}",
                        hang.waiting_ranks == 1 ? "" : fmt::format(", as rank {} does", hang.calls[0].rank),
                        brief_call(run, hang.calls[0].site));
  return {text + '.',
          !first.standstill.path ? "Record with sampling on to see where it is, or attach a debugger to it."
          : first.standstill.asleep
              ? "See why that system call does not return."
              : "It is in an endless loop, or in far more work than it has done in one piece before. "
                "Looking again later with `mpiwhy report --live` tells which."};
}

// Without a hang, those that it waits for have left the trace.
Sentences on_lost_partner(const Run& run) {
  const std::vector<Unfinished> waits = last_waits(run.ranks, run.unfinished);
  const auto wait = std::ranges::find_if(
      waits, [&](const Unfinished& call) { return figures_of(run, call.rank).stuck == Stuck::in_hang; });
  const std::vector<Rank> awaited = wait->known_awaited();
  return {fmt::format("Rank {} waited in {} for {}. The trace shows no rank at work in that time.",
                      wait->rank, brief_call(run, wait->site),
                      awaited.empty() ? "a message" : fmt::format("rank {}", awaited[0])),
          "See in the job's own output whether a rank has crashed or was killed."};
}

}  // namespace

Sentences sentences_for(const Run& run, const Hang& hang) {
  switch (hang.kind) {
    case Hang::Kind::mismatched_collectives: return on_mismatch(run, hang.calls);
    case Hang::Kind::cycle: return on_cycle(run, hang.calls);
    case Hang::Kind::awaits_ended:
      return {fmt::format("Rank {} waits in {} for rank {}, which has {}.", hang.calls[0].rank,
                          brief_call(run, hang.calls[0].site), hang.ended,
                          hang.has_entered_finalize ? "entered MPI_Finalize" : "ended"),
              tell_the_authors};
    case Hang::Kind::all_inside_mpi: return on_ranks_inside(run, hang.calls[0]);
    case Hang::Kind::outside_mpi: break;
  }
  return on_ranks_outside(run, hang);
}

std::string phrase_of(const Hang& hang) {
  constexpr std::size_t most_named = 3;
  const std::string ranks =
      hang.ranks.size() <= most_named ? words::ranks(hang.ranks) : words::counted(hang.ranks.size(), "rank");
  switch (hang.kind) {
    case Hang::Kind::mismatched_collectives: return "a deadlock, as the ranks' collectives do not match";
    case Hang::Kind::cycle: return "a deadlock of " + ranks;
    case Hang::Kind::awaits_ended:
      return fmt::format("a deadlock, as rank {} waits for a rank that is done", hang.calls[0].rank);
    case Hang::Kind::all_inside_mpi: return "every rank that has not ended waits in MPI";
    case Hang::Kind::outside_mpi: break;
  }
  return fmt::format("{} {} not come back to MPI", ranks, hang.ranks.size() == 1 ? "does" : "do");
}

Finding hang_finding(const Run& run) {
  const std::optional<Hang> hang = hang_of(run);
  const auto [evidence, advice] = hang ? sentences_for(run, *hang) : on_lost_partner(run);
  const double lost = run.causes.or_zero(Cause::hang);
  Finding finding{.cause = Cause::hang,
                  .seconds = lost,
                  .evidence = evidence,
                  .advice = advice,
                  .places = places_of(run, Cause::hang)};
  Time since = start_of_hang(run);
  for (const RankFigures& rank : run.ranks) {
    if (hang ? !std::ranges::binary_search(hang->ranks, rank.rank) : rank.stuck != Stuck::in_hang) continue;
    finding.ranks.push_back(rank.rank);
    if (rank.stuck != Stuck::no) since = std::min(since, rank.finalize_enter);
  }
  finding.parts = {{.seconds = lost, .ranks = finding.ranks}};
  finding.when = {seconds(run.since_start(since)), seconds(run.since_start(run.start + run.wall))};
  for (PlaceShare& place : finding.places) place.scale(lost / place.seconds);
  std::set<std::string> hosts;
  for (const Rank rank : finding.ranks) hosts.insert(run.host_of(rank));
  if (run.job->hosts_known) finding.hosts.assign(hosts.begin(), hosts.end());
  return finding;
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
