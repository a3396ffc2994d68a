#include "analyzer/replay/link_fit.hpp"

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

std::optional<double> fit_latency(std::span<const Flight> flights, double fraction) {
  std::vector<double> times;
  for (const Flight& flight : flights) {
    if (flight.bytes <= latency_bound_bytes) times.push_back(seconds(flight.end - flight.start));
  }
  if (times.empty()) return std::nullopt;
  return quantile(times, fraction);
}

// Messages that overlap on a link share it, so each unbroken stretch of them counts as one flight more.
std::vector<Flight> with_busy_periods(std::vector<Flight> flights) {
  std::erase_if(flights, [](const Flight& flight) { return flight.bytes <= latency_bound_bytes; });
  std::ranges::sort(flights);
  const std::size_t singles = flights.size();
  for (std::size_t first = 0, next = 0; first < singles; first = next) {
    Flight period = flights[first];
    for (++next; next < singles && flights[next].link == period.link && flights[next].start < period.end;
         ++next) {
      period.end = std::max(period.end, flights[next].end);
      period.bytes += flights[next].bytes;
    }
    if (next - first > 1) flights.push_back(period);
  }
  return flights;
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
  // Small messages that are always received late say less than a collective does.
  const auto latency = [&](double fraction) {
    const auto of_messages = fit_latency(messages, fraction);
    const auto of_collectives = fit_latency(collectives, fraction);
    return of_messages && of_collectives ? std::min(of_messages, of_collectives)
                                         : std::max(of_messages, of_collectives);
  };
  LinkFit result{.latency = latency(0.25), .least_latency = latency(0).value_or(0)};
  // How much a collective really sends depends on the MPI's algorithm, so messages are the better witness.
  const bool enough_messages = bytes_of(messages) * 10 >= bytes_of(collectives);
  const std::vector<Flight> flights = with_busy_periods(std::move(enough_messages ? messages : collectives));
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
