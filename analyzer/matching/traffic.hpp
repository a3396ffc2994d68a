#pragma once

// What matching learns about the messages, beside the dependencies.

#include <vector>

#include "analyzer/links/evidence.hpp"
#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

// Whether a wait for a CPU is so much of `length` that the CPU was shared: two that share one each wait for
// half the time.
inline bool is_contended(Time queued, Time length) { return 4 * queued >= length; }

// Keeps the fits quick on any trace: a few slices of time, placed where a busy rank was in its transfers.
std::vector<links::Slice> slices_for(Block& block, bool network);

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
  links::Evidence local, network;
  std::vector<LinkBytes> collective_bytes;              // by host
  std::vector<std::vector<Interference>> interference;  // by timeline
};

}  // namespace mpiwhy
