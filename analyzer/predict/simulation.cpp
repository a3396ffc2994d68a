#include "analyzer/predict/simulation.hpp"

#include <cmath>
#include <map>
#include <queue>
#include <stdexcept>

namespace mpiwhy::predict {
namespace {

// The most that starting a send can cost its rank; a send that took longer was held up by the link.
constexpr double slowest_send = 100e-6;
constexpr double slowest_copy_rate = 500e6;

bool spans_hosts(const Group& group, const Placement& placement) {
  return std::ranges::any_of(group.members, [&](const Group::Member& member) {
    return placement[member.rank] != placement[group.members[0].rank];
  });
}

}  // namespace

// One direction of a host's link: first come, first served, behind a token bucket.
class Queue {
 public:
  double pass(double now, double bytes, const Link& link) {
    drained_ = std::max(drained_, now - link.burst / link.bandwidth) + bytes / link.bandwidth;
    return std::max(drained_, now);
  }

 private:
  double drained_ = -INFINITY;
};

class Simulator {
 public:
  Simulator(const Simulation& simulation, const Machine& machine)
      : simulation_(simulation),
        schedule_(simulation.schedule_),
        machine_(machine),
        gates_(schedule_.gates),
        awaited_(schedule_.awaited),
        entered_(awaited_.size()),
        ready_(awaited_.size(), -INFINITY),
        waiting_thread_(awaited_.size(), nobody),
        out_(std::ranges::max(machine.placement) + 1),
        in_(out_.size()) {}

  Simulated run() {
    for (const Timeline& timeline : schedule_.graph.block.timelines) {
      for (const Thread& thread : timeline.threads) {
        threads_.push_back({&timeline, thread.first});
        agenda_.emplace(seconds(timeline.calls[thread.first].enter), threads_.size() - 1);
      }
    }
    while (!agenda_.empty()) {
      const auto [now, thread] = agenda_.top();
      agenda_.pop();
      enter(thread, now);
    }
    if (finished_ != threads_.size())
      throw std::logic_error("the simulation is stuck; please report this trace");
    return result_;
  }

 private:
  static constexpr std::uint32_t nobody = UINT32_MAX;
  struct Position {
    const Timeline* timeline;
    CallIndex call;
  };
  struct Latest {
    double time = -INFINITY;
    std::uint64_t members = 0;
  };

  Node node_of(std::uint32_t thread) const {
    return schedule_.graph.enter_node(*threads_[thread].timeline, threads_[thread].call);
  }

  void enter(std::uint32_t thread, double now) {
    if (threads_[thread].timeline->calls[threads_[thread].call].end_mark) {
      result_.makespan = std::max(result_.makespan, now);
      ++finished_;
      return;
    }
    const Node node = node_of(thread);
    entered_[node] = now;
    for (auto i = schedule_.first_opened[node]; i < schedule_.first_opened[node + 1]; ++i) {
      const std::uint32_t operation = schedule_.opened[i];
      if (--gates_[operation] != 0) continue;
      const bool modelled = simulation_.modelled_operations_[operation];
      if (operation < schedule_.messages.size()) {
        start(schedule_.messages[operation], now, modelled);
      } else {
        start(schedule_.collectives[operation - schedule_.messages.size()], now, modelled);
      }
    }
    if (awaited_[node] == 0) {
      leave(thread);
    } else {
      waiting_thread_[node] = thread;
    }
  }

  void leave(std::uint32_t thread) {
    const Node node = node_of(thread);
    const std::vector<Call>& calls = threads_[thread].timeline->calls;
    const Call& call = calls[threads_[thread].call];
    double time = std::max(entered_[node], ready_[node]) + seconds(call.transfer());
    if (simulation_.modelled_calls_[node]) {
      time = std::max(entered_[node] + simulation_.own_cost_[node], ready_[node]);
      result_.misfit += std::abs(time - entered_[node] - seconds(call.leave - call.enter));
    }
    agenda_.emplace(time + seconds(calls[++threads_[thread].call].enter - call.leave), thread);
  }

  void complete(Node node, double time) {
    if (node == no_node) return;
    ready_[node] = std::max(ready_[node], time);
    if (--awaited_[node] == 0 && waiting_thread_[node] != nobody) leave(waiting_thread_[node]);
  }

  void start(const Message& message, double now, bool modelled) {
    const auto from = machine_.placement[message.from];
    const auto to = machine_.placement[message.to];
    const Link& link = from == to ? machine_.local : machine_.network;
    double arrival = now;
    double sent = now;
    if (modelled) {
      // The request to send is on its way from the send's start; the answer follows the last gate.
      if (message.rendezvous) now = std::max(now, entered_[message.send] + link.latency) + link.latency;
      const double passed = from == to ? now + message.bytes / link.bandwidth
                                       : std::max(out_[from].pass(now, message.bytes, link),
                                                  in_[to].pass(now, message.bytes, link));
      arrival = passed + link.latency;
      sent = std::max(now, passed - message.buffered / link.bandwidth);
    }
    complete(message.sender, sent);
    complete(message.receiver, arrival);
  }

  // A member is done when the last gate on another host is a latency per doubling of the hosts behind it, and
  // the least data that the pattern needs has crossed each link.
  void start(const Group& group, double now, bool modelled) {
    std::map<std::uint32_t, Latest> hosts;
    for (const Group::Member& member :
         modelled ? std::span(group.members) : std::span<const Group::Member>()) {
      Latest& host = hosts[machine_.placement[member.rank]];
      ++host.members;
      if (member.gate) host.time = std::max(host.time, entered_[member.begin]);
    }
    const auto block = static_cast<double>(group.block_bytes);
    const auto size = static_cast<double>(group.members.size());
    const bool own_block_each = group.pattern == Pattern::all_gather ||
                                group.pattern == Pattern::all_to_all ||
                                group.pattern == Pattern::uneven_all_to_all;
    double done = now;
    if (modelled)
      done += machine_.local.latency + block * (own_block_each ? size : 1) / machine_.local.bandwidth;
    if (hosts.size() < 2) {
      for (const Group::Member& member : group.members) complete(member.end, done);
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
    for (const Group::Member& member : group.members) {
      const double others = machine_.placement[member.rank] == last.second ? second_last : last.first;
      complete(member.end, std::max(done, others + steps * machine_.network.latency));
    }
  }

  const Simulation& simulation_;
  const Schedule& schedule_;
  const Machine& machine_;
  std::vector<std::uint32_t> gates_, awaited_;
  std::vector<double> entered_, ready_;
  std::vector<std::uint32_t> waiting_thread_;
  std::vector<Queue> out_, in_;
  std::vector<Position> threads_;
  using Appointment = std::pair<double, std::uint32_t>;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  std::size_t finished_ = 0;
  Simulated result_{-INFINITY};
};

Simulation::Simulation(const Schedule& schedule, const Placement& traced, const Placement& other)
    : schedule_(schedule), modelled_calls_(schedule.awaited.size()), own_cost_(schedule.awaited.size()) {
  const auto model = [&](Node node) {
    if (node != no_node) modelled_calls_[node] = true;
  };
  for (const Message& message : schedule.messages) {
    modelled_operations_.push_back(traced[message.from] != traced[message.to] ||
                                   other[message.from] != other[message.to]);
    if (!modelled_operations_.back()) continue;
    model(message.sender);
    model(message.receiver);
    if (schedule.awaited[message.send] > 0) continue;
    model(message.send);
    own_cost_[message.send] += static_cast<float>(slowest_send + message.bytes / slowest_copy_rate);
  }
  for (const Group& group : schedule.collectives) {
    modelled_operations_.push_back(spans_hosts(group, traced) || spans_hosts(group, other));
    if (!modelled_operations_.back()) continue;
    for (const Group::Member& member : group.members) {
      model(member.end);
      if (schedule.awaited[member.begin] > 0) continue;
      model(member.begin);
      own_cost_[member.begin] +=
          static_cast<float>(slowest_send + static_cast<double>(group.block_bytes) / slowest_copy_rate);
    }
  }
  for (const Timeline& timeline : schedule.graph.block.timelines) {
    for (CallIndex i = 0; i < timeline.calls.size(); ++i) {
      const Node node = schedule.graph.enter_node(timeline, i);
      own_cost_[node] = std::min(own_cost_[node], static_cast<float>(seconds(timeline.calls[i].transfer())));
      if (timeline.calls[i].file) modelled_calls_[node] = false;
    }
  }
}

Simulated Simulation::run(const Machine& machine) const { return Simulator(*this, machine).run(); }

}  // namespace mpiwhy::predict
