// A flight is never shorter than the link needs, and often longer. So the quick ones count.

#include <map>

#include "analyzer/links/transfers.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::links {
namespace {

constexpr double usual = 0.25, quickest = 0.1;
// Of fewer transfers, all may have been late.
constexpr std::size_t fewest_transfers = 3;

using PartPair = std::pair<std::uint32_t, std::uint32_t>;
using PairTimes = std::map<PartPair, std::vector<double>>;

// One that shares its time with another between the same ranks measures their queue.
std::set<const Flight*> queued_flights(std::span<const Transfer> transfers) {
  std::vector<const Flight*> flights;
  for (const Transfer& transfer : transfers) {
    for (const Flight& flight : transfer.flights) flights.push_back(&flight);
  }
  std::ranges::stable_sort(
      flights, {}, [](const Flight* one) { return std::tuple(one->receiver, one->sender, one->start); });
  std::set<const Flight*> queued;
  for (std::size_t i = 1; i < flights.size(); ++i) {
    const Flight &before = *flights[i - 1], &flight = *flights[i];
    // Two at a time are usual, as in a ring of two ranks.
    const bool is_third = i > 1 && flights[i - 2]->receiver == flight.receiver &&
                          flights[i - 2]->sender == flight.sender && flights[i - 2]->end > flight.start;
    if (is_third && before.end > flight.start) queued.insert(&flight);
  }
  return queued;
}

// A call's end is the arrival of the message that started last.
PairTimes times_of_lone_messages(const Parts& parts, std::span<const Transfer> transfers,
                                 std::span<const Flow> flows, double rate) {
  std::vector<double> loads(transfers.size());
  for (const Flow& flow : flows) {
    const std::span<const Flight> flights = transfers[flow.transfer].flights;
    if (!flights.empty() && flow.start == flights.back().start)
      loads[flow.transfer] = std::max(loads[flow.transfer], flow.load);
  }
  const std::set<const Flight*> queued = queued_flights(transfers);
  PairTimes times;
  for (std::size_t i = 0; i < transfers.size(); ++i) {
    if (transfers[i].flights.empty() || transfers[i].block > latency_bound_bytes || transfers[i].disturbed)
      continue;
    const Flight& flight = transfers[i].flights.back();
    if (!was_awaited(flight) || flight.ready > std::max(flight.start, flight.entered) ||
        queued.contains(&flight))
      continue;
    const double time = seconds(flight.end - flight.start);
    const double for_bytes = rate > 0 && loads[i] > latency_bound_bytes ? loads[i] / rate : 0;
    if (for_bytes == 0 || 2 * for_bytes < time)
      times[{parts[flight.sender], parts[flight.receiver]}].push_back(time - for_bytes);
  }
  return times;
}

// Among many pairs, the median leaves out one that was late. Among few, so must this: a direction with few
// messages counts only if they were as quick as memory, or if another direction took a like time.
PairTimes without_doubtful(PairTimes times) {
  constexpr double alike = 3;
  if (times.size() >= 2 * fewest_transfers) return times;
  std::vector<double> all;
  for (const auto& [pair, own] : times) all.push_back(quantile(own, usual));
  std::erase_if(times, [&](const auto& entry) {
    const double own = quantile(entry.second, usual);
    return entry.second.size() < fewest_transfers && own > slowest_local_latency &&
           std::ranges::count_if(all, [&](double other) { return alike * other >= own; }) == 1;
  });
  return times;
}

// What one clock adds to a flight, it takes from the flight back. A flight with none back may be all offset.
void fit_from_messages(const PairTimes& times, bool one_clock, LinkFit& fit) {
  std::vector<double> usual_times, least_times;
  for (const auto& [pair, own] : times) {
    const auto back = times.find({pair.second, pair.first});
    if (back == times.end() && !one_clock) continue;
    const std::vector<double>& others = back == times.end() ? own : back->second;
    usual_times.push_back((quantile(own, usual) + quantile(others, usual)) / 2);
    least_times.push_back((quantile(own, quickest) + quantile(others, quickest)) / 2);
  }
  if (usual_times.empty()) return;
  const double latency = median(usual_times);
  const double error = (quantile(usual_times, 1 - usual) - quantile(usual_times, usual)) / 2;
  if (error >= latency) return;
  fit.latency = latency;
  fit.least_latency = std::max(median(least_times), 0.0);
  fit.latency_error = error;
}

// A small collective takes a step for each doubling of the hosts, or twice that if it goes up a tree and down
// again. Then the root always leaves first, and the next host one latency after it.
void fit_from_collectives(const Parts& parts, std::span<const Transfer> transfers, LinkFit& fit) {
  constexpr double nearly_always = 0.9;
  std::vector<double> per_step, after_root;
  std::uint32_t most_parts = 0;
  for (const Transfer& transfer : transfers) {
    if (transfer.members.empty() || transfer.disturbed || transfer.block > latency_bound_bytes) continue;
    const Pattern pattern = transfer.members[0].pattern;
    const bool synchronizes = pattern == Pattern::barrier || pattern == Pattern::all_reduce;
    if (!synchronizes && transfer.block * transfer.members.size() > latency_bound_bytes) continue;
    const bool needs_all = synchronizes || pattern == Pattern::all_to_all || pattern == Pattern::all_gather;
    const Time start = needs_all ? std::ranges::max(transfer.members, {}, &Participation::start).start
                                 : std::ranges::min(transfer.members, {}, &Participation::start).start;
    if (transfer.to <= start) continue;
    per_step.push_back(seconds(transfer.to - start) / transfer.least_steps());
    most_parts = std::max(most_parts, transfer.parts);
    const Participation& root = transfer.members[0];
    Time next = Time::max();
    for (const Participation& one : transfer.members) {
      if (parts[one.member.rank] != parts[root.member.rank]) next = std::min(next, one.end);
    }
    if (synchronizes && transfer.parts > 2 && 4 * seconds(next - root.end) > per_step.back())
      after_root.push_back(seconds(next - root.end));
  }
  if (per_step.size() < fewest_transfers) return;
  const bool is_tree =
      static_cast<double>(after_root.size()) >= nearly_always * static_cast<double>(per_step.size());
  const double latency =
      std::min(quantile(per_step, usual), is_tree ? quantile(after_root, usual) : HUGE_VAL);
  // Between two hosts there is no doubt of the steps, and messages that are received late say less.
  if (fit.latency && (most_parts > 2 || *fit.latency <= latency)) return;
  fit.latency = latency;
  fit.least_latency = std::min(latency, quantile(per_step, quickest));
  fit.latency_error = most_parts > 2 ? latency / 2 : 0;
}

}  // namespace

void fit_latency(const Job& job, const Parts& parts, std::span<const Transfer> transfers,
                 std::span<const Flow> flows, double rate, LinkFit& fit) {
  const bool between_hosts = parts == hosts_of_ranks(job) && job.hosts.size() > 1;
  const bool one_clock = !between_hosts || std::ranges::max(job.hosts, {}, &Host::machine).machine == 0;
  fit_from_messages(without_doubtful(times_of_lone_messages(parts, transfers, flows, rate)), one_clock, fit);
  if (between_hosts) fit_from_collectives(parts, transfers, fit);
}

}  // namespace mpiwhy::links
