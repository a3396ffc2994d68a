#pragma once

#include "analyzer/advice/placement.hpp"
#include "analyzer/matching/graph.hpp"

namespace mpiwhy::predict {

// Open MPI's limit over TCP. Other transports switch earlier, which matters most if the receiver comes late,
// and then the trace shows it.
inline constexpr std::uint64_t usual_eager_limit = 64U << 10U;

struct Link {
  double latency = 0;    // seconds, one way
  double bandwidth = 0;  // of the payload, in bytes per second
};

struct Machine {
  Link network, local;
  Placement placement;
  std::map<std::uint32_t, double> slow_links;  // their rates, by host
  std::optional<SharedLimit> shared;
};

// How many times the least steps and bytes MPI's algorithm takes, by kind of collective.
struct Effort {
  double steps = 1, bytes = 1;
};
using CollectiveKind = std::tuple<std::uint16_t, std::size_t, int>;  // function, members, class of size
using Efforts = std::map<CollectiveKind, Effort>;

// Walks the replay's graph in time order, which queues need. Each host has one link out and one in, and so
// has each group behind a shared limit. Computing keeps its measured time, and so does each call whose data
// stays within a host both on the machine that was traced and on the `other` one.
class Simulation {
 public:
  // The graph has kept its transfers.
  Simulation(const Graph& graph, const Placement& traced, const Placement& other, bool over_tcp);
  // On either of the two placements. Returns when the last rank enters MPI_Finalize, since the trace's start.
  double run(const Machine& machine, const Efforts& efforts) const;
  // Those with which the collectives take as long on `machine` as they did in the trace.
  Efforts efforts_on(const Machine& machine) const;

 private:
  friend class Simulator;
  // A call's Leave, by the node of its Enter; a join, by its node; then the messages, and the collectives.
  using Step = std::uint32_t;
  using Waits = std::vector<std::pair<Node, Step>>;

  bool is_rendezvous(const MessageTransfer& message) const;
  void add(const MessageTransfer& message, bool over_tcp, Waits& waits);
  void add(const CollectiveTransfer& collective, Waits& waits);

  void charge_start(Node node, std::uint64_t bytes);

  const Graph& graph_;
  std::uint64_t largest_buffered_ = 0;
  std::vector<const MessageTransfer*> messages_;  // those that are modelled
  std::vector<const CollectiveTransfer*> collectives_;
  std::vector<std::uint32_t> awaited_;       // by step: how many things it waits for
  std::vector<std::uint32_t> first_waiter_;  // by node, and one more: its part of `waiters_`
  std::vector<Step> waiters_;
  std::vector<bool> modelled_;   // by node
  std::vector<float> own_cost_;  // by node: the least that a modelled call takes
};

}  // namespace mpiwhy::predict
