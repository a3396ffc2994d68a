#pragma once

// Where dependencies cross between workers all the time, as in a ping-pong, the workers would meet at every
// message. Worker 0 then walks the graph for all, in batches. A batch has all workers' nodes between two
// measured times, so it depends only on itself and on earlier batches, and its size does not grow with the
// run.

#include "analyzer/matching/graph.hpp"

namespace mpiwhy {

// Consecutive nodes: some of a thread's Enters, or one join.
struct NodeRange {
  NodeRef first;
  std::uint32_t count = 0;
};

// A worker's part of a batch.
struct Batch {
  struct Calls {
    const Timeline* timeline;
    const Thread* thread;
    CallIndex first, end;
  };
  std::vector<Calls> calls;
  std::vector<Node> joins;
  std::vector<NodeRange> ranges;  // of the calls and then the joins, which is the order of their nodes
};

// Each batch has the nodes later than one of these, and up to the next. Every worker calls it.
std::vector<Time> batch_borders(const Graph& graph);
Batch batch_between(const Graph& graph, Time after, Time until);

// Where each node's record is, once worker 0 has gathered one for each node of a batch. Every worker makes
// one, and only that of worker 0 has any ranges.
class BatchIndex {
 public:
  BatchIndex(Exchange& exchange, const Batch& own);

  std::span<const NodeRange> ranges() const { return ranges_; }
  // Also for one past the last range.
  std::uint32_t first_record(std::size_t range) const { return first_records_[range]; }

  // Empty if the node is in another batch.
  std::optional<std::uint32_t> find(NodeRef ref) const {
    const auto later = std::ranges::upper_bound(ranges_, ref.key(), {},
                                                [](const NodeRange& range) { return range.first.key(); });
    if (later == ranges_.begin()) return std::nullopt;
    const std::uint32_t range = later - ranges_.begin() - 1;
    const std::uint64_t offset = ref.key() - ranges_[range].first.key();
    if (offset >= ranges_[range].count) return std::nullopt;
    return first_records_[range] + offset;
  }

 private:
  std::vector<NodeRange> ranges_;
  std::vector<std::uint32_t> first_records_;
};

// After this many rounds of exchanges, a walk in batches would have been quicker. Every worker calls it.
std::uint64_t rounds_worth_batches(const Graph& graph);

}  // namespace mpiwhy
