#pragma once

#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

struct Load {
  explicit Load(Time of_one_rank = {}) : most(of_one_rank), total(of_one_rank) {}
  void operator+=(const Load& other) {
    most = std::max(most, other.most);
    total += other.total;
  }
  Time most, total;
};

// Over all workers' ranks that are present.
struct Extent {
  std::int64_t ranks = 0;
  Time start = Time::max(), last_init = Time::min(), last_finalize = Time::min(), end = Time::min();
  Time initialized_at = Time::min();  // the last rank
  Load useful{}, compute{};
  Transfers transfers;
  Time queued{}, asleep{}, trace_storage{}, paused{};
  // Of ranks whose waiting never ended: their number, and their time from the clock's zero until it began.
  std::int64_t hung_ranks = 0;
  Time before_hanging{};
  bool hangs = false;
  bool initialized = false, finalized = false, sampled = false, has_recorder_cost = false;
};

Extent extent_of(Block& block);

}  // namespace mpiwhy
