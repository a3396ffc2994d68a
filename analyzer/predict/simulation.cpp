#include "analyzer/predict/simulation.hpp"

#include <cmath>
#include <map>
#include <queue>
#include <stdexcept>

#include "analyzer/replay/traffic.hpp"

namespace mpiwhy::predict {
namespace {

// The most that starting a send can cost its rank; a send that took longer was held up by the link.
constexpr double slowest_send = 100e-6;
constexpr double slowest_copy_rate = 500e6;

// Open MPI's limit over TCP. Other transports switch earlier, which matters most if the receiver comes late,
// and then the trace shows it.
constexpr std::uint64_t usual_eager_limit = 64U << 10U;

}  // namespace

// One direction of a host's link: first come, first served.
class Queue {
 public:
  double pass(double now, double bytes, const Link& link) {
    return drained_ = std::max(drained_, now) + bytes / link.bandwidth;
  }

 private:
  double drained_ = -INFINITY;
};

class Simulator {
 public:
  Simulator(const Simulation& simulation, const Machine& machine)
      : simulation_(simulation),
        graph_(simulation.graph_),
        machine_(machine),
        awaited_(simulation.awaited_),
        ready_(awaited_.size(), -INFINITY),
        times_(graph_.first_extra(), NAN),
        thread_in_(times_.size()),
        out_(std::ranges::max(machine.placement) + 1),
        in_(out_.size()) {}

  double run() {
    for (const Timeline& timeline : graph_.block.timelines) {
      for (const Thread& thread : timeline.threads) {
        threads_.push_back({&timeline, &thread, thread.first});
        approach(threads_.size() - 1, seconds(thread.start));
      }
    }
    while (!agenda_.empty()) {
      const auto [now, thread] = agenda_.top();
      agenda_.pop();
      enter(thread, now);
      for (; !due_.empty(); due_.pop()) take(due_.front());
    }
    if (finished_ != threads_.size())
      throw std::logic_error("the simulation is stuck; please report this trace");
    return makespan_;
  }

 private:
  using Step = Simulation::Step;
  using Appointment = std::pair<double, std::uint32_t>;  // of a thread
  struct Position {
    const Timeline* timeline;
    const Thread* thread;
    CallIndex call;
  };
  struct Latest {
    double time = -INFINITY;
    std::uint64_t members = 0;
  };

  // Crosses the gap before the thread's next call.
  void approach(std::uint32_t index, double now) {
    const auto& [timeline, thread, call] = threads_[index];
    if (const Handover* handover = timeline->handover_to(call)) {
      const Node after = graph_.leave_node(*timeline, handover->after);
      if (std::isnan(times_[after])) {
        asleep_[after].emplace_back(now, index);
        return;
      }
      now = std::max(now, times_[after]);
    }
    agenda_.emplace(
        now + seconds(std::max(timeline->calls[call].enter - timeline->work_start(*thread, call), Time{})),
        index);
  }

  void enter(std::uint32_t index, double now) {
    const auto& [timeline, thread, call] = threads_[index];
    if (timeline->calls[call].end_mark) {
      makespan_ = std::max(makespan_, now);
      ++finished_;
      return;
    }
    const Node node = graph_.enter_node(*timeline, call);
    times_[node] = now;
    thread_in_[node] = index;
    publish(node, now);
    reach(node, now);
  }

  void leave(Node node) {
    const std::uint32_t index = thread_in_[node];
    const Timeline& timeline = *threads_[index].timeline;
    const CallIndex call = threads_[index].call++;
    const double time = simulation_.modelled_[node]
                            ? std::max(times_[node] + simulation_.own_cost_[node], ready_[node])
                            : ready_[node] + seconds(timeline.calls[call].transfer());
    approach(index, time);
    if (!std::ranges::binary_search(graph_.awaited_leaves[graph_.index_of(timeline)], call)) return;
    const Node left = graph_.leave_node(timeline, call);
    times_[left] = time;
    for (const auto& [since, sleeper] : std::exchange(asleep_[left], {})) approach(sleeper, since);
  }

  void publish(Node node, double time) {
    for (auto i = simulation_.first_waiter_[node]; i < simulation_.first_waiter_[node + 1]; ++i)
      reach(simulation_.waiters_[i], time);
  }

  void reach(Step step, double time) {
    if (step == no_node) return;
    ready_[step] = std::max(ready_[step], time);
    if (--awaited_[step] == 0) due_.push(step);
  }

  void take(Step step) {
    const Step first_message = graph_.first_extra() + graph_.extras.size();
    const Step first_collective = first_message + simulation_.messages_.size();
    if (step < graph_.first_extra()) return leave(step);
    if (step < first_message) return publish(step, ready_[step]);
    if (step < first_collective) return start(*simulation_.messages_[step - first_message], ready_[step]);
    start(*simulation_.collectives_[step - first_collective], ready_[step]);
  }

  void start(const MessageTransfer& message, double now) {
    const auto from = machine_.placement[message.from];
    const auto to = machine_.placement[message.to];
    const Link& link = from == to ? machine_.local : machine_.network;
    const auto bytes = static_cast<double>(message.bytes);
    const bool rendezvous = simulation_.is_rendezvous(message);
    // The request to send is on its way from the send's start; the answer follows the last gate.
    if (rendezvous) now = std::max(now, times_[message.send] + link.latency) + link.latency;
    const double passed = from == to
                              ? now + bytes / link.bandwidth
                              : std::max(out_[from].pass(now, bytes, link), in_[to].pass(now, bytes, link));
    if (rendezvous)
      reach(message.sender, std::max(now, passed - bytes * message.share_left_when_sent / link.bandwidth));
    reach(message.receiver, passed + link.latency);
  }

  // A member is done when the last gate on another host is a latency per doubling of the hosts behind it, and
  // the least data that the pattern needs has crossed each link.
  void start(const CollectiveTransfer& group, double now) {
    std::map<std::uint32_t, Latest> hosts;
    for (const auto& member : group.members) {
      Latest& host = hosts[machine_.placement[member.rank]];
      ++host.members;
      if (member.starts_it) host.time = std::max(host.time, times_[member.begin]);
    }
    const auto block = static_cast<double>(group.block_bytes);
    const auto size = static_cast<double>(group.members.size());
    const bool own_block_each = group.pattern == Pattern::all_gather ||
                                group.pattern == Pattern::all_to_all ||
                                group.pattern == Pattern::uneven_all_to_all;
    const double done =
        now + machine_.local.latency + block * (own_block_each ? size : 1) / machine_.local.bandwidth;
    if (hosts.size() < 2) {
      for (const auto& member : group.members) reach(member.end, done);
      return;
    }
    std::pair<double, std::uint32_t> last{-INFINITY, 0};
    double second_last = -INFINITY;
    for (const auto& [host, latest] : hosts) {
      const bool root_here = group.root != no_rank && machine_.placement[group.root] == host;
      const auto bytes = static_cast<double>(
          bytes_over_link(group.pattern, group.block_bytes, group.members.size(), latest.members, root_here));
      const double start = group.block_bytes > usual_eager_limit ? now : latest.time;
      if (std::isinf(latest.time)) continue;
      const double passed = out_[host].pass(start, bytes, machine_.network);
      second_last = std::max(second_last, std::min(passed, last.first));
      last = std::max(last, {passed, host});
    }
    const double steps = std::bit_width(hosts.size() - 1);
    for (const auto& member : group.members) {
      const double others = machine_.placement[member.rank] == last.second ? second_last : last.first;
      reach(member.end, std::max(done, others + steps * machine_.network.latency));
    }
  }

  const Simulation& simulation_;
  const Graph& graph_;
  const Machine& machine_;
  std::vector<std::uint32_t> awaited_;
  std::vector<double> ready_;  // by step
  std::vector<double> times_;  // by node
  std::vector<std::uint32_t> thread_in_;
  std::vector<Queue> out_, in_;
  std::vector<Position> threads_;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  std::map<Node, std::vector<Appointment>> asleep_;  // until another thread leaves a call
  std::queue<Step> due_;
  std::size_t finished_ = 0;
  double makespan_ = -INFINITY;
};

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
    const auto& members = collective.members;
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
  own_cost_[node] += static_cast<float>(slowest_send + static_cast<double>(bytes) / slowest_copy_rate);
}

double Simulation::run(const Machine& machine) const { return Simulator(*this, machine).run(); }

}  // namespace mpiwhy::predict
