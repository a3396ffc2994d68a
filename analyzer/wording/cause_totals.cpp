#include "analyzer/wording/cause_totals.hpp"

#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/subject.hpp"
#include "formats/archive/queries.hpp"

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

bool mostly_asks(const Run& run) {
  Time in_queries = polls_beside_work(run) ? run.sum(&RankFigures::unexplained).local : Time{}, all{};
  for (const SiteFigures& path : run.paths) {
    all += path.transfers.local;
    if (formats::archive::is_local_query(run.function_of(path.site))) in_queries += path.transfers.local;
  }
  return 2 * in_queries > all;
}

std::string within_hosts(const Run& run) {
  const Concerned users = concerned_by(run, &Transfers::local);
  if (mostly_asks(run))
    return fmt::format("{} in MPI, most of it in calls that move no data, against {} of computing. ",
                       phrases::spent(run, users.ranks, users.most), time(users.worst->useful));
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

std::string after_the_sleep(const Run& run) {
  const SiteFigures* next = top_site(run, &SiteFigures::asleep_before);
  const Time longest = run.most([](const RankFigures& rank) { return rank.scheduling.asleep; });
  if (next == nullptr || !run.profile.sleeps.empty() || !is_notable(next->asleep_before, longest)) return "";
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
  switch (cause) {
    case Cause::blocked: return {after_the_sleep(run)};
    case Cause::imbalance: return {phrases::others_wait(run)};
    // Without samples, a rank that is late may have slept or lost its CPU.
    case Cause::serialization:
      return {phrases::others_wait(run), run.sampled() ? "" : fmt::format(" {}", record_to_settle)};
    default: return {};
  }
}

std::string on_places(Cause cause, const PlaceShares& places) {
  // The others are the host's or MPI's doing, wherever they strike.
  const bool is_in_code =
      cause != Cause::startup && cause != Cause::shutdown && cause != Cause::cpu_contention;
  return is_in_code && !places.empty() ? fmt::format(" Where: {}.", largest_of(places)) : "";
}

}  // namespace mpiwhy::wording
