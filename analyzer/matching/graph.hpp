#pragma once

// Who depends on whom. A node is an instant: a call's Enter, the Leave that another thread waited for, the
// latest of several nodes (a join), or the stand-in for another worker's node (a ghost).
//
// The graph has no cycle, because a call may only depend on a moment that `precedes` its Leave.

#include <tbb/spin_mutex.h>

#include <map>
#include <span>

#include "analyzer/matching/transfers.hpp"
#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

struct NodeRef {
  Worker worker = 0;
  Node node = 0;

  // Orders by worker, then by node.
  std::uint64_t key() const { return std::uint64_t{worker} << 32U | node; }
};

// A call's Enter as other ranks see it.
struct Moment {
  NodeRef ref;
  Time time = Time::max();
  CallIndex call = no_call;
  bool after_gap = false;

  bool exists() const { return call != no_call; }
  // A tie is safe if time passed on the way to this moment.
  bool precedes(Time leave) const { return time < leave || (time == leave && after_gap); }
  bool operator<(const Moment& other) const {
    return time != other.time ? time < other.time : after_gap && !other.after_gap;
  }
};

// MPI may hold a call up for a peer that the standard does not make it wait for: a rendezvous needs the peer
// inside MPI, and a collective is relayed by other members. A call that ended soon after such a peer came is
// taken to have waited for it.
inline bool was_released_by(const Moment& peer, Time enter, Time leave) {
  return peer.precedes(leave) && peer.time - enter > leave - peer.time;
}

struct Need {
  CallIndex call : 31 = 0;
  CallIndex decisive : 1 = 0;  // later than the call's Enter and all its needs before this one
  Node node = 0;
};

class Graph {
 public:
  // A join has the inputs [first_input, end_input); a ghost has none.
  struct Extra {
    NodeRef remote;
    std::uint32_t first_input = 0, end_input = 0;
    bool is_join() const { return end_input > first_input; }
  };
  struct Join {
    Node node;
    Time time;
  };
  struct Export {
    Node node;
    NodeRef ghost;
  };

  // A blocking collective in which every thread of the job waited for all others. Nothing after it depends on
  // how the time before it passed, so the stretches between cuts can be worked on side by side.
  struct Cut {
    Node all_entered;
    Time time;
  };

  // Only a sole worker can keep the transfers.
  explicit Graph(Block& ranks, bool keeps_transfers = false);

  Moment moment(const Timeline& timeline, CallIndex call) const {
    if (call == no_call) return {};
    const Time enter = timeline.calls[call].enter;
    return {{self_, enter_node(timeline, call)},
            enter,
            call,
            call == 0 || timeline.calls[call - 1].leave != enter};
  }
  // Returns by how much the call's wait grew. Different timelines may be worked on at once.
  Time depend(Timeline& timeline, CallIndex call, NodeRef source, Time time) {
    Time& ready = timeline.calls[call].ready;
    const Time longer = std::max(time - ready, Time{});
    ready += longer;
    needs[index_of(timeline)].push_back({call, longer > Time{} ? 1U : 0U, local_node(source)});
    return longer;
  }
  // For a dependency that is no standard wait. It must not hide one that the same call turns out to have.
  void depend_loosely(Timeline& timeline, CallIndex call, const Moment& source) {
    if (timeline.calls[call].ends_started_collective)
      counted_until_[index_of(timeline)].try_emplace(call, timeline.calls[call].ready);
    depend(timeline, call, source.ref, source.time);
  }
  // Returns by how much the call's standard waits grew.
  Time depend_on_collective(Timeline& timeline, CallIndex call, const Moment& source);
  NodeRef join(std::span<const NodeRef> latest_first, Time time);
  // Once all dependencies are in: orders them, and tells the other workers which of their nodes we need.
  void seal();

  std::size_t index_of(const Timeline& timeline) const { return timeline.rank() - block.first_rank; }
  Node enter_node(const Timeline& timeline, CallIndex call) const {
    return first_node[index_of(timeline)] + call;
  }
  Node leave_node(const Timeline& timeline, CallIndex call) const;
  Node first_extra() const { return first_node.back(); }
  // The node itself, unless it is a ghost.
  NodeRef original_of(Node node) const {
    const bool is_ghost = node >= first_extra() && !extras[node - first_extra()].is_join();
    return is_ghost ? extras[node - first_extra()].remote : NodeRef{self_, node};
  }

  Block& block;
  std::vector<Node> first_node;                        // by timeline, and one more
  std::vector<std::vector<Need>> needs;                // by timeline, then by call
  std::vector<std::vector<CallIndex>> awaited_leaves;  // by timeline, sorted
  std::vector<Extra> extras;
  std::vector<Node> inputs;
  std::vector<Export> exports;
  std::vector<Join> joins;  // by time; a sole worker keeps none
  std::vector<Cut> cuts;    // those that this worker settled
  std::optional<DataFlow> transfers;
  // The first walk finds that out for the others, on all workers at once. See batches.hpp.
  mutable bool needs_batches = false;

 private:
  Node local_node(NodeRef ref) { return ref.worker == self_ ? ref.node : add_extra({ref}); }
  Node add_extra(const Extra& extra);

  Worker self_;
  std::vector<std::map<CallIndex, Time>> counted_until_;  // by timeline; where that is not the call's `ready`
  tbb::spin_mutex extras_mutex_;
};

}  // namespace mpiwhy
