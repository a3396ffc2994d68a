#pragma once

// Where in a rank's timeline the recorder's own cost arose. The trace has only the rank's total, and the
// price of one call. That price is paid on either side of each call's Enter and Leave. The rest is flushes,
// samples and stack walks, which lie between calls.

#include "analyzer/model/windows.hpp"

namespace mpiwhy {

class Block;
struct Timeline;

// A folded call reads no clock, and that is most of what a recorded one costs.
inline constexpr double folded_call_weight = 0.1;

// A weight is a number of recorded calls, or what costs as much.
struct RecorderCost {
  // Of all that the rank's trace shows between MPI_Init and MPI_Finalize.
  double calls = 0, weight = 0;
  double weight_in_waits = 0;  // of polls in loops that only wait, where our cost delays nothing

  // The replay comes here twice for each call, so the usual one needs only whole numbers.
  static constexpr int share_bits = 30;
  bool is_charged = false;
  Time half_price{}, in_call{};    // for a weight of 1; the second is the first or more
  std::int64_t share_of_rest = 0;  // of what is left of each gap after half the price
  const Windows* stretched_by = nullptr;

  Time in_work(Time work, Time fixed) const {
    const Time rest = std::max(work - fixed, Time{});
    return work - rest +
           Time(static_cast<Time::rep>((__int128_t{rest.count()} * share_of_rest + (1 << (share_bits - 1))) >>
                                       share_bits));
  }
};

// Before the tally. `is_stretched` if the windows have been spread over the run. Every worker calls it.
void charge_recorder_cost(Block& block, bool is_stretched);

}  // namespace mpiwhy
