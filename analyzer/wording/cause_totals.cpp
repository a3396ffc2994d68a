#include "analyzer/wording/cause_totals.hpp"

#include <fmt/ranges.h>

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {
namespace {

std::string in_file_calls(const Run& run) {
  const Concerned users = concerned_by(run, &Transfers::file);
  const SiteFigures all = file_calls_of(run);
  return fmt::format("{} in MPI's file calls: {} wrote {} and read {}{}. ",
                     phrases::spent(run, users.ranks, users.most), words::counted(all.calls, "call"),
                     size(all.sent), size(all.received), phrases::file_system(run, users.worst->rank));
}

std::string between_hosts(const Run& run) {
  const Concerned users = concerned_by(run, &Transfers::network);
  const auto nominal = run.fabric.nominal;
  return fmt::format(
      "{} on {} between hosts.{}{} ", phrases::spent(run, users.ranks, users.most),
      phrases::traffic(totals_of(run.traffic.network), run.traffic.network_collectives),
      phrases::fit(run.links.network),
      nominal ? fmt::format(" The hosts give their links' speed as {}.", words::bit_rate(*nominal)) : "");
}

std::string within_hosts(const Run& run) {
  const Concerned users = concerned_by(run, &Transfers::local);
  return fmt::format("{} on {}{}, against {} of computing.{} ", phrases::spent(run, users.ranks, users.most),
                     phrases::traffic(totals_of(run.traffic.local),
                                      run.traffic.collectives - run.traffic.network_collectives),
                     run.job->hosts_known ? " within a host" : "", time(users.worst->useful),
                     phrases::fit(run.links.local));
}

std::string with_instant_messages(const Run& run) {
  const Time busiest = run.most(&RankFigures::useful);
  return fmt::format(
      "Even with instant messages the run would take {}, while no rank computes for more than {}. ",
      words::seconds(seconds(busiest) + run.causes.or_zero(Cause::serialization)), time(busiest));
}

std::string longest_turns(const Run& run) {
  constexpr std::size_t steps_named = 3;
  constexpr double least_step_named = 0.1;  // of the longest; a sentence has no room for trifles
  std::vector<std::string> steps;
  for (const CriticalWork& work :
       std::span(run.critical_work).first(std::min(steps_named, run.critical_work.size()))) {
    if (part_of(work.time, run.critical_work[0].time) < least_step_named) break;
    steps.push_back(fmt::format("{} on rank {} before {}", time(work.time), work.rank,
                                work.before_end ? "its end" : phrases::call(run, work.site)));
  }
  return fmt::format(" The longest turns are {}.{}", fmt::join(steps, "; "), phrases::others_wait(run));
}

std::string after_the_sleep(const Run& run) {
  const SiteFigures* next = top_site(run, &SiteFigures::asleep_before);
  const Time longest = run.most([](const RankFigures& rank) { return rank.scheduling.asleep; });
  if (next == nullptr || !is_notable(next->asleep_before, longest)) return "";
  return fmt::format(" It is mostly on the way to {}.", phrases::call(run, next->site));
}

}  // namespace

std::string opening_for(const Run& run, Cause cause) {
  switch (cause) {
    case Cause::mpi_io: return in_file_calls(run);
    case Cause::network: return between_hosts(run);
    case Cause::local_communication: return within_hosts(run);
    case Cause::serialization: return with_instant_messages(run);
    default: return "";
  }
}

Sentences closing_for(const Run& run, Cause cause) {
  const auto mostly_in = [&](Time Transfers::*kind) {
    return Sentences{phrases::mostly_in(run, [&](const SiteFigures& site) { return site.transfers.*kind; })};
  };
  switch (cause) {
    case Cause::blocked: return {after_the_sleep(run)};
    case Cause::mpi_io: return mostly_in(&Transfers::file);
    case Cause::network: return mostly_in(&Transfers::network);
    case Cause::local_communication: return mostly_in(&Transfers::local);
    case Cause::imbalance: return {phrases::others_wait(run)};
    // Without samples, a rank that is late may have slept or lost its CPU.
    case Cause::serialization:
      return {longest_turns(run), run.sampled() ? "" : fmt::format(" {}", record_to_settle)};
    default: return {};
  }
}

}  // namespace mpiwhy::wording
