#include "analyzer/wording/cause_totals.hpp"

#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/subject.hpp"
#include "formats/archive/queries.hpp"

namespace mpiwhy::wording {
namespace {

std::string spent(const Run& run, const Concerned& users) {
  return fmt::format("{} spent up to {}", words::capitalized(phrases::ranks_on_hosts(run, users.ranks)),
                     time(users.most));
}

std::string network_traffic(const Run& run) {
  return phrases::traffic(totals_of(run.traffic.network), run.traffic.network_collectives) + " between hosts";
}

std::string local_traffic(const Run& run) {
  return phrases::traffic(totals_of(run.traffic.local),
                          run.traffic.collectives - run.traffic.network_collectives) +
         (run.job->hosts_known ? " within a host" : "");
}

std::string in_file_calls(const Run& run) {
  const Concerned users = concerned_by(run, &Transfers::file);
  const SiteFigures all = file_calls_of(run);
  return fmt::format("{} in MPI's file calls: {} wrote {} and read {}{}.", spent(run, users),
                     words::counted(all.calls, "call"), size(all.sent), size(all.received),
                     phrases::file_system(run, users.worst->rank));
}

std::string between_hosts(const Run& run) {
  const Concerned users = concerned_by(run, &Transfers::network);
  const auto nominal = run.fabric.nominal;
  return fmt::format(
      "{} on {}.{}{}", spent(run, users), network_traffic(run), phrases::fit(run.links.network),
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
    return fmt::format("{} in MPI, most of it in calls that move no data, against {} of computing.",
                       spent(run, users), time(users.worst->useful));
  return fmt::format("{} on {}, against {} of computing.{}", spent(run, users), local_traffic(run),
                     time(users.worst->useful), phrases::fit(run.links.local));
}

std::string with_instant_messages(const Run& run) {
  const Time busiest = run.most(&RankFigures::useful);
  return fmt::format(
      "Even with instant messages the run would take {}, while no rank computes for more than {}.",
      words::seconds(seconds(busiest) + run.causes.or_zero(Cause::serialization)), time(busiest));
}

std::string after_the_sleep(const Run& run, std::size_t width) {
  const SiteFigures* next = top_site(run, &SiteFigures::asleep_before);
  const Time longest = run.most([](const RankFigures& rank) { return rank.scheduling.asleep; });
  if (next == nullptr || !run.profile.sleeps.empty() || !is_notable(next->asleep_before, longest)) return "";
  return fmt::format("It is mostly on the way to {}.",
                     lines::shortened(phrases::call(run, next->site), width));
}

// Empty for a cause that shows at no call of its own.
std::string on_call(const Run& run, Cause cause, std::size_t width = lines::any_width) {
  if (cause == Cause::blocked) return after_the_sleep(run, width);
  if (cause != Cause::imbalance && cause != Cause::serialization) return "";
  const SiteFigures* top = top_site(run, &SiteFigures::waited);
  return top == nullptr ? ""
                        : fmt::format("Ranks wait longest in {}.",
                                      lines::shortened(phrases::call(run, top->site), width));
}

// The others are the host's or MPI's doing, wherever they strike.
bool is_in_code(Cause cause) {
  return cause != Cause::startup && cause != Cause::shutdown && cause != Cause::cpu_contention;
}

}  // namespace

std::string figure_for(const Run& run, Cause cause) {
  switch (cause) {
    case Cause::mpi_io: {
      const SiteFigures all = file_calls_of(run);
      return fmt::format("{} wrote {} and read {}.", words::counted(all.calls, "call"), size(all.sent),
                         size(all.received));
    }
    case Cause::network: return fmt::format("The job has {}.", network_traffic(run));
    case Cause::local_communication:
      return mostly_asks(run) ? "" : fmt::format("The job has {}.", local_traffic(run));
    case Cause::serialization:
      return fmt::format("No rank computes for more than {} of the {}.", time(run.most(&RankFigures::useful)),
                         time(run.wall));
    default: return "";
  }
}

Sentences totals_for(const Run& run, Cause cause) {
  switch (cause) {
    case Cause::mpi_io: return {in_file_calls(run)};
    case Cause::network: return {between_hosts(run)};
    case Cause::local_communication: return {within_hosts(run)};
    // Without samples, a rank that is late may have slept or lost its CPU.
    case Cause::serialization:
      return {phrases::joined({with_instant_messages(run), on_call(run, cause)}),
              run.sampled() ? "" : record_to_settle};
    default: return {on_call(run, cause)};
  }
}

std::string on_largest_place(const Run& run, Cause cause, const PlaceShares& places, double seconds,
                             std::size_t name_width) {
  constexpr double nearly_all = 0.9;
  constexpr std::size_t names_in_a_call = 3;
  if (!is_in_code(cause)) return "";
  if (places.empty()) return on_call(run, cause, names_in_a_call * name_width);
  const std::string name = name_of(places[0], name_width);
  if (places[0].seconds >= nearly_all * seconds) return fmt::format("Where: {}.", name);
  return fmt::format("Where: {} of it in {}.", words::seconds(places[0].seconds), name);
}

std::string on_places(Cause cause, const PlaceShares& places, std::string_view told) {
  if (!is_in_code(cause) || places.empty()) return "";
  const std::string all = largest_of(places);
  if (all == largest_of({places[0]}) && told.find(name_of(places[0])) != std::string::npos) return "";
  return fmt::format("By place, it is {}.", all);
}

}  // namespace mpiwhy::wording
