#pragma once

// The data that moves along the graph's dependencies. Only a prediction needs it, to time it on another
// network. Like a need, a transfer waits only for moments that precede the Leave of every call that waits for
// it.

#include "analyzer/links/crossings.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

using Node = std::uint32_t;
inline constexpr Node no_node = UINT32_MAX;

struct MessageTransfer {
  Rank from = 0, to = 0;
  std::uint64_t bytes = 0;
  Node send = no_node;                        // the call that started it
  Node sender = no_node, receiver = no_node;  // the calls that completed it
  // What a rendezvous would wait for as well: the receive's posting, and each rank's next blocking call.
  Node posted = no_node;
  std::array<Node, 2> progress{no_node, no_node};
  bool sent_before_posted = false, waited_for_posting = false;
  float share_left_when_sent = 0;
};

struct CollectiveTransfer {
  struct Member {
    Node begin;
    bool starts_it;
    Node end = no_node;  // if it waits for all those that start it
  };
  Pattern pattern{};
  std::uint16_t function = 0;
  std::uint64_t block_bytes = 0;
  std::vector<links::Member> shares;
  std::vector<Member> members;  // in the same order
  Time took{};
};

struct DataFlow {
  std::vector<std::vector<MessageTransfer>> messages;  // by sender, then receiver
  std::vector<CollectiveTransfer> collectives;
};

class Graph;
struct Party;
// Adds it to Graph::transfers. `waited` is the send's wait for a late receiver.
void keep_message(Graph& graph, const Timeline& timeline, const MessageEnd& send, const Party& receiver,
                  Time waited);

}  // namespace mpiwhy
