#include "analyzer/advice/remedies.hpp"
#include "analyzer/advice/transport_savings.hpp"
#include "analyzer/model/algorithms.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/rules/call_patterns.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// A collective takes a few dozen latencies at most.
constexpr double most_latencies = 50;

using CallsByFunction = std::map<std::uint16_t, SiteFigures>;

// `spent` is all ranks' time in that function's transfers within hosts.
Explanation slow_algorithm(const Run& run, double seconds, Time spent) {
  const SlowCollective& slow = run.fabric.local_slow_collective;
  Explanation found{.reason = Reason::slow_local_collective,
                    .seconds = seconds,
                    .basis = Basis::modelled,
                    .evidence = evidence::SlowAlgorithm{slow, true}};
  const double now = std::min(mpiwhy::seconds(spent) / static_cast<double>(run.ranks.size()),
                              run.causes.or_zero(Cause::local_communication));
  const auto calls = static_cast<std::uint64_t>(now / slow.took);
  found.offer(advice::usual_algorithms(*run.job),
              advice::saved_by_shared_memory(run, now, {0, calls, calls * slow.bytes * slow.members}));
  return found;
}

// A forced algorithm may cost many times the usual one, and still be no slower than the data on a slow host.
struct ForcedCalls {
  Time large{}, small{};
  std::uint16_t longest = 0;  // function
};

ForcedCalls forced_calls_of(const Job& job, const CallsByFunction& by_function) {
  ForcedCalls forced;
  Time most{};
  for (const auto& [function, calls] : by_function) {
    if (calls.calls == 0 || !forces_algorithm(job, job.functions[function])) continue;
    forced.large += calls.local_bulk;
    forced.small += calls.transfers.local - calls.local_bulk;
    if (calls.transfers.local > most)
      std::tie(most, forced.longest) = std::pair(calls.transfers.local, function);
  }
  return forced;
}

// Only where the count or the bytes of the messages account for the time.
Explanations by_size(const Run& run, double unexplained) {
  const Time transfer = run.sum(&RankFigures::transfers).local, in_bulk = run.sum(&RankFigures::bulk).local;
  const bool slow_is_large = run.fabric.local_slow_collective.bytes >= bulk_bytes;
  CallsByFunction by_function;
  for (const SiteFigures& site : run.sites) by_function[site.site.function] += site;
  const std::uint16_t slow_function = run.fabric.local_slow_collective.function;
  // The slow collective's share is of a sample of the calls. It cannot pass its class of size, nor the time
  // in the calls that make or complete it.
  Time in_its_calls = by_function[slow_function].transfers.local;
  for (const auto& [function, calls] : by_function) {
    if (calls.calls == 0) continue;
    const bool may_complete = run.job->functions[slow_function].starts_with("MPI_I") &&
                              run.job->functions[function].starts_with("MPI_Wait");
    if (may_complete) in_its_calls += calls.transfers.local;
  }
  const Time slow = std::min({scaled(transfer, run.fabric.local_shares.slow_collective),
                              slow_is_large ? in_bulk : transfer - in_bulk, in_its_calls});
  const Time slow_large = slow_is_large ? slow : Time{}, slow_small = slow - slow_large;

  const ForcedCalls forced = forced_calls_of(*run.job, by_function);
  // The slow collective may be among the forced ones.
  const bool slow_is_forced = slow > Time{} && forces_algorithm(*run.job, run.job->functions[slow_function]);
  const auto without = [&](Time all, Time in_slow, Time in_forced) {
    return std::max(all - (slow_is_forced ? std::max(in_slow, in_forced) : in_slow + in_forced), Time{});
  };
  const Time large = without(in_bulk, slow_large, forced.large);
  const Time small = without(transfer - in_bulk, slow_small, forced.small);

  // Both ends spend the time.
  const advice::Volume volume = advice::volume_within_hosts(run);
  const auto ends = static_cast<double>(2 * volume.messages + volume.collectives * run.job->ranks_per_host());
  const bool bytes_explain = seconds(large) <= 2 * static_cast<double>(volume.bytes) / slowest_local_rate;
  const bool count_explains =
      seconds(small) <=
      ends * std::max(most_latencies * run.links.local.latency.value_or(0), slowest_local_message);
  const Time by_bytes = bytes_explain ? large : Time{}, by_count = count_explains ? small : Time{};
  const auto part = [&](Time time) { return unexplained * part_of(time, transfer); };
  Explanations found = {
      {.reason = Reason::volume, .seconds = part(by_bytes), .evidence = evidence::LargeMessages{}},
      {.reason = Reason::small_messages, .seconds = part(by_count), .evidence = evidence::SmallMessages{}}};
  const Time costly = large + small - by_bytes - by_count, in_forced = transfer - slow - large - small;
  Explanation rest{.seconds = part(costly + in_forced), .evidence = evidence::CostlyCalls{}};
  if (in_forced > costly) {
    rest.evidence = evidence::ForcedAlgorithm{forced.longest};
    rest.offer(advice::usual_algorithms(*run.job), Saving::up_to(part(in_forced)));
  }
  found.push_back(std::move(rest));
  if (slow > Time{})
    found.push_back(slow_algorithm(run, part(slow), by_function[slow_function].transfers.local));
  return found;
}

Explanations by_transport(const Run& run, double unexplained) {
  if (!run.job->hosts_known) return {{.seconds = unexplained, .evidence = evidence::UnknownHosts{}}};
  const std::optional<bool> over_tcp = uses_tcp_within_hosts(run);
  if (!over_tcp) return {{.seconds = unexplained, .evidence = evidence::UnknownTransport{}}};
  if (!*over_tcp) return by_size(run, unexplained);
  Explanation found{.reason = Reason::tcp_within_host,
                    .seconds = unexplained,
                    .evidence = evidence::TcpWithinHost{tcp_bytes_of(run, &Transports::tcp_local_bytes)}};
  found.offer(advice::any_transport(*run.job),
              advice::saved_by_shared_memory(run, unexplained, advice::volume_within_hosts(run)));
  return {found};
}

}  // namespace

Explanations local_communication(const Run& run, double unexplained) {
  Explanations found = by_transport(run, unexplained);
  const Concerned users = concerned_by(run, &Transfers::local);
  for (Explanation& one : found) one.ranks = users.ranks;
  add_call_patterns(run, Cause::local_communication, found);
  return found;
}

}  // namespace mpiwhy::rules
