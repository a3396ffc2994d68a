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

  bool is_charged = false;
  double in_call_ns = 0, in_gap_ns = 0;  // for a weight of 1
  double share_of_rest = 0;              // of what is then left of each gap
  const Windows* stretched_by = nullptr;

  double weight_of(Time enter, float further_weight) const {
    return (1 + further_weight) * (stretched_by ? stretched_by->weight_of_spread(enter) : 1);
  }
  Time in_transfer(Time transfer, double of_weight) const {
    return std::clamp(rounded(of_weight * in_call_ns), Time{}, std::max(transfer, Time{}));
  }
  Time in_work(Time work, double of_weight) const {
    const Time fixed = std::min(rounded(of_weight * in_gap_ns), work);
    return fixed + rounded(share_of_rest * static_cast<double>((work - fixed).count()));
  }

 private:
  // Unlike llround, this is no call into a library; the replay comes here twice for each call.
  static Time rounded(double ns) { return Time(static_cast<Time::rep>(ns + 0.5)); }  // NOLINT: never negative
};

// Before the tally. `is_stretched` if the windows have been spread over the run. Every worker calls it.
void charge_recorder_cost(Block& block, bool is_stretched);

}  // namespace mpiwhy
