#pragma once

// A matched trace as a program to run on another network: what starts each operation, and which calls wait
// for it.
//
// An operation starts when all its gates have been entered. Only a moment that came before a call's measured
// Leave may hold that call up, so no schedule can deadlock.

#include "analyzer/causes/study.hpp"

namespace mpiwhy::predict {

inline constexpr Node no_node = UINT32_MAX;

// Open MPI's limit over TCP. Other transports switch earlier, which matters most if the receiver comes late,
// and then the trace shows it.
inline constexpr std::uint64_t usual_eager_limit = 64U << 10U;

struct Message {
  Rank from = 0, to = 0;
  double bytes = 0;
  bool rendezvous = false;                    // waits for its receiver, and takes a round trip to start
  double buffered = 0;                        // the bytes still on their way when the send returns
  Node send = no_node;                        // the call that started it
  Node sender = no_node, receiver = no_node;  // the calls that wait for it
};

struct Group {
  struct Member {
    Rank rank;
    Node begin;
    Node end;  // no_node if it does not wait for the others
    bool gate;
  };
  Pattern pattern{};
  Rank root = no_rank;
  std::uint64_t block_bytes = 0;
  std::vector<Member> members;
};

// Operations are numbered: the messages, then the collectives.
struct Schedule {
  explicit Schedule(const Study& study, bool needs_progress);

  const Graph& graph;
  std::vector<Message> messages;
  std::vector<Group> collectives;
  std::vector<std::uint32_t> gates;         // by operation: how many
  std::vector<std::uint32_t> awaited;       // by node: how many operations
  std::vector<std::uint32_t> first_opened;  // by node, and one more: its part of `opened`
  std::vector<std::uint32_t> opened;        // the operations that each node is a gate of
};

}  // namespace mpiwhy::predict
