#include "analyzer/replay/traffic.hpp"

namespace mpiwhy {

FlightSampler::FlightSampler(Block& block, std::uint64_t own_flights) {
  constexpr double most_flights = 50'000;
  constexpr int slices = 16;
  Time first = Time::max();
  Time last = Time::min();
  for (const Timeline& timeline : block.timelines) {
    if (!timeline.figures.present) continue;
    first = std::min(first, timeline.figures.init_leave);
    last = std::max(last, timeline.figures.finalize_enter);
  }
  origin_ = all_reduce(block.exchange, first, std::ranges::min);
  last = all_reduce(block.exchange, last, std::ranges::max);
  const auto flights = static_cast<double>(all_reduce(block.exchange, own_flights, std::plus()));
  if (flights <= most_flights) return;
  period_ = (last - origin_) / slices;
  kept_ = from_seconds(seconds(period_) * most_flights / flights);
}

std::uint64_t bytes_over_link(Pattern pattern, std::uint64_t block_bytes, std::uint64_t members,
                              std::uint64_t here, bool root_here) {
  const std::uint64_t elsewhere = members - here;
  if (elsewhere == 0) return 0;
  switch (pattern) {
    case Pattern::uneven_all_to_all:
    case Pattern::all_to_all: return block_bytes * here * elsewhere;
    case Pattern::all_gather: return block_bytes * std::max(here, elsewhere);
    case Pattern::scatter:
    case Pattern::gather: return block_bytes * (root_here ? elsewhere : here);
    default: return block_bytes;
  }
}

}  // namespace mpiwhy
