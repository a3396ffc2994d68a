#pragma once

#include "analyzer/timelines/function_kind.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

struct FoldedPolls {
  CallIndex call;
  std::uint64_t count;
  Time inside;
};

// Polling or probing for a message is waiting for it. So each run of failed polls becomes one call with the
// call that ends it. If the program worked between the polls, that work moves in front of the merged call.
void merge_polls(Timeline& timeline, std::span<const FunctionKind> kinds,
                 std::span<const FoldedPolls> folded);

}  // namespace mpiwhy
