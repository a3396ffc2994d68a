#include "analyzer/replay/passes.hpp"

#include <map>

namespace mpiwhy {
namespace {

constexpr std::uint64_t latency_bound_bytes = 1024;
// From here on neither latency nor a shaper's burst hides the link's rate.
constexpr std::uint64_t steady_bytes = 256U << 10U;

double quantile(std::vector<double>& values, double fraction) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

bool is_small(const Flight& flight) { return flight.bytes <= latency_bound_bytes; }

// Messages that overlap on a link share it, so each unbroken stretch of large ones is one flight. By link and
// start.
std::vector<Flight> busy_periods(std::vector<Flight> flights) {
  std::erase_if(flights, is_small);
  std::ranges::sort(flights);
  std::vector<Flight> periods;
  for (const Flight& flight : flights) {
    if (periods.empty() || periods.back().link != flight.link || periods.back().end <= flight.start) {
      periods.push_back(flight);
    } else {
      periods.back().end = std::max(periods.back().end, flight.end);
      periods.back().bytes += flight.bytes;
    }
  }
  return periods;
}

// Of the small flights that found their link idle; behind large ones they measure the queue. If there is
// none, the quickest of the others.
std::vector<double> latencies(std::span<const Flight> flights, std::span<const Flight> periods) {
  std::vector<double> idle;
  std::vector<double> queued;
  for (const Flight& flight : flights) {
    if (!is_small(flight)) continue;
    const auto later = std::ranges::upper_bound(periods, flight);
    const bool busy =
        later != periods.begin() && later[-1].link == flight.link && later[-1].end > flight.start;
    (busy ? queued : idle).push_back(seconds(flight.end - flight.start));
  }
  if (idle.empty() && !queued.empty()) idle.push_back(std::ranges::min(queued));
  return idle;
}

std::optional<double> fit_bandwidth(std::span<const Flight> flights, double latency) {
  std::map<std::uint64_t, std::vector<double>> rates_by_size;
  for (const Flight& flight : flights) {
    const double time = seconds(flight.end - flight.start);
    if (flight.bytes < bulk_bytes || time <= 0) continue;
    rates_by_size[std::bit_floor(flight.bytes)].push_back(static_cast<double>(flight.bytes) /
                                                          std::max(time - latency, time / 10));
  }
  if (rates_by_size.empty()) return std::nullopt;
  const std::uint64_t least = std::min(steady_bytes, rates_by_size.rbegin()->first);
  double best = 0;
  for (auto& [size, rates] : rates_by_size) {
    if (size >= least) best = std::max(best, quantile(rates, 0.75));
  }
  return best;
}

std::uint64_t bytes_of(std::span<const Flight> flights) {
  std::uint64_t bytes = 0;
  for (const Flight& flight : flights) bytes += flight.bytes;
  return bytes;
}

LinkFit fit(std::vector<Flight> messages, std::vector<Flight> collectives) {
  LinkFit result;
  const std::vector<Flight> periods = busy_periods(messages);
  // Small messages that are always received late say less than a collective does.
  for (std::vector<double> times : {latencies(messages, periods), latencies(collectives, periods)}) {
    if (times.empty() || (result.latency && *result.latency < quantile(times, 0.25))) continue;
    result.latency = quantile(times, 0.25);
    result.least_latency = quantile(times, 0.1);
  }
  // How much a collective really sends depends on the MPI's algorithm, so messages are the better witness.
  const bool enough_messages = bytes_of(messages) * 10 >= bytes_of(collectives);
  std::vector<Flight> flights = std::move(enough_messages ? messages : collectives);
  const std::vector<Flight> shared = enough_messages ? periods : busy_periods(flights);
  flights.insert(flights.end(), shared.begin(), shared.end());
  result.bandwidth = fit_bandwidth(flights, result.least_latency);
  result.achieved = fit_bandwidth(flights, 0);
  return result;
}

}  // namespace

LinkFits fit_links(Exchange& exchange, const Traffic& traffic) {
  const LinkFit local = fit(gather(exchange, traffic.local_flights), {});
  std::vector<Flight> messages = gather(exchange, traffic.network_flights);
  const LinkFit network = fit(std::move(messages), gather(exchange, traffic.collective_flights));
  return all_gather(exchange, std::vector{LinkFits{local, network}})[0];
}

}  // namespace mpiwhy
