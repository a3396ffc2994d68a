#pragma once

// Finds the loops that make one small call after another from a few lines, and do little else.

#include "analyzer/model/job.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// By function: whether it sends a message, receives one, or both.
struct Direction {
  bool sends = false, receives = false;
};
std::vector<Direction> directions_of(const Job& job);

// Adds the calls of such loops to their sites' `looped`.
void find_call_loops(const Timeline& timeline, std::span<const Direction> directions, SiteTable& sites);

}  // namespace mpiwhy
