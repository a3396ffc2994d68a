#pragma once

// What matching learns about the messages, beside the dependencies.

#include <vector>

#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

// `bytes` were on their way over `link` within [start, end].
struct Flight {
  std::uint32_t link = 0;
  Time start{}, end{};
  std::uint64_t bytes = 0;
  auto operator<=>(const Flight&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// Whether a wait for a CPU of `queued` is more than the tenth by which flights vary anyway.
inline bool disturbs(Time queued, Time flight) { return 10 * queued > flight; }
// Whether it is so much of `length` that the CPU was shared: two that share one each wait for half the time.
inline bool is_crowded(Time queued, Time length) { return 4 * queued >= length; }

// Keeps the fits quick on any trace: takes all flights of a few evenly spread slices of time.
class FlightSampler {
 public:
  FlightSampler(Block& block, std::uint64_t own_flights);
  bool takes(Time start) const { return kept_ >= period_ || (start - origin_) % period_ < kept_; }

 private:
  Time origin_{}, period_{}, kept_{};
};

// What else may have stretched a call's transfer; only for calls near a wait for a CPU.
struct Interference {
  CallIndex call = 0;
  Time partners_queued{};
  std::uint64_t bytes = 0;
  bool whole_link = false;  // `bytes` are those of all the host's ranks
};

struct Traffic {
  TrafficTotals totals;
  std::vector<Edge> edges;
  std::vector<Flight> local_flights, network_flights, collective_flights;
  std::vector<std::vector<Interference>> interference;  // by timeline
};

// The least that crosses the link of a host with `here` of a collective's `members`, in its busier direction.
std::uint64_t bytes_over_link(Pattern pattern, std::uint64_t block_bytes, std::uint64_t members,
                              std::uint64_t here, bool root_here);

}  // namespace mpiwhy
