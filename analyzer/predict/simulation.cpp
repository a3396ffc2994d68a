#include "analyzer/predict/simulation.hpp"

#include <numeric>

namespace mpiwhy::predict {
namespace {

// The most that starting a send can cost its rank; a send that took longer was held up by the link.
constexpr double slowest_send = 100e-6;
constexpr double slowest_send_rate = 500e6;

}  // namespace

Simulation::Simulation(const Graph& graph, const Placement& traced, const Placement& other, bool over_tcp)
    : graph_(graph),
      awaited_(graph.first_extra(), 1),
      modelled_(awaited_.size()),
      own_cost_(awaited_.size()) {
  awaited_.resize(graph.first_extra() + graph.extras.size());
  first_waiter_.resize(awaited_.size() + 1);
  Waits waits;
  const DataFlow& transfers = graph.transfers.value();
  const auto apart = [&](Rank a, Rank b) { return traced[a] != traced[b] || other[a] != other[b]; };
  for (const auto& sent : transfers.messages) {
    for (const MessageTransfer& message : sent) {
      if (message.sent_before_posted) largest_buffered_ = std::max(largest_buffered_, message.bytes);
      if (apart(message.from, message.to)) messages_.push_back(&message);
    }
  }
  for (const CollectiveTransfer& collective : transfers.collectives) {
    const auto& members = collective.shares;
    if (std::ranges::any_of(members, [&](const auto& member) { return apart(member.rank, members[0].rank); }))
      collectives_.push_back(&collective);
  }
  for (const MessageTransfer* message : messages_) add(*message, over_tcp, waits);
  for (const CollectiveTransfer* collective : collectives_) add(*collective, waits);

  for (const Timeline& timeline : graph.block.timelines) {
    for (const Need& need : graph.needs[graph.index_of(timeline)])
      waits.emplace_back(need.node, graph.enter_node(timeline, need.call));
    for (CallIndex i = 0; i < timeline.calls.size(); ++i) {
      const Node node = graph.enter_node(timeline, i);
      // In a call that also waits for data, the trace does not show what starting cost.
      own_cost_[node] =
          awaited_[node] > 1 ? 0 : std::min<float>(own_cost_[node], seconds(timeline.calls[i].transfer()));
      modelled_[node] = !timeline.calls[i].file && (modelled_[node] || awaited_[node] > 1);
    }
  }
  for (Node i = 0; i < graph.extras.size(); ++i) {
    for (auto input = graph.extras[i].first_input; input < graph.extras[i].end_input; ++input)
      waits.emplace_back(graph.inputs[input], graph.first_extra() + i);
  }
  std::ranges::sort(waits);
  for (const auto& [node, step] : waits) {
    ++first_waiter_[node + 1];
    ++awaited_[step];
    waiters_.push_back(step);
  }
  std::partial_sum(first_waiter_.begin(), first_waiter_.end(), first_waiter_.begin());
}

bool Simulation::is_rendezvous(const MessageTransfer& message) const {
  return message.sender != no_node && message.bytes > largest_buffered_ &&
         (message.bytes > usual_eager_limit || message.waited_for_posting);
}

void Simulation::add(const MessageTransfer& message, bool over_tcp, Waits& waits) {
  const Step step = awaited_.size();
  awaited_.push_back(0);
  charge_start(message.send, message.bytes);
  waits.emplace_back(message.send, step);
  ++awaited_[message.receiver];
  if (!is_rendezvous(message)) return;
  ++awaited_[message.sender];
  for (const Node node :
       {message.posted, over_tcp ? message.progress[0] : no_node, over_tcp ? message.progress[1] : no_node}) {
    if (node != no_node) waits.emplace_back(node, step);
  }
}

void Simulation::add(const CollectiveTransfer& collective, Waits& waits) {
  const Step step = awaited_.size();
  awaited_.push_back(0);
  for (const auto& member : collective.members) {
    charge_start(member.begin, collective.block_bytes);
    if (member.starts_it) waits.emplace_back(member.begin, step);
    if (member.end != no_node) ++awaited_[member.end];
  }
}

void Simulation::charge_start(Node node, std::uint64_t bytes) {
  modelled_[node] = true;
  own_cost_[node] += static_cast<float>(slowest_send + static_cast<double>(bytes) / slowest_send_rate);
}

}  // namespace mpiwhy::predict
