// One run of a Simulation.

#include <cmath>
#include <stdexcept>
#include <utility>

#include "analyzer/predict/simulation.hpp"
#include "analyzer/predict/wires.hpp"

namespace mpiwhy::predict {
namespace {

CollectiveKind kind_of(const CollectiveTransfer& collective) {
  return {collective.function, collective.members.size(), std::bit_width(collective.block_bytes)};
}

}  // namespace

// Which wires a transfer takes: two for each host, then two for each group.
class Wiring {
 public:
  Wiring(const Job& job, const Machine& machine)
      : wires(rates_in(machine)), hosts(job, machine.placement), first_shared_(2 * host_count(machine)) {
    if (!machine.shared) return;
    links::Parts groups = machine.placement;
    all_share_ = machine.shared->group_of_host.empty();
    for (std::uint32_t& part : groups) part = all_share_ ? part : machine.shared->group_of_host[part];
    groups_.emplace(job, groups);
  }

  std::vector<Wires::Load> loads_of(const MessageTransfer& message) const {
    const auto bytes = static_cast<double>(message.bytes);
    std::vector<Wires::Load> loads = {{2 * hosts.part_of(message.from), bytes},
                                      {2 * hosts.part_of(message.to) + 1, bytes}};
    if (!groups_ || groups_->part_of(message.from) == groups_->part_of(message.to)) return loads;
    loads.push_back({shared_wire(message.from), bytes});
    if (!all_share_) loads.push_back({shared_wire(message.to) + 1, bytes});
    return loads;
  }

  std::vector<Wires::Load> loads_of(const CollectiveTransfer& collective, double factor) {
    std::map<std::uint32_t, double> bytes;
    const auto own = hosts.of(collective.pattern, collective.shares);
    const auto shared = groups_ ? groups_->of(collective.pattern, collective.shares) : own.first(0);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const Rank rank = collective.shares[i].rank;
      bytes[2 * hosts.part_of(rank)] += own[i].out;
      bytes[2 * hosts.part_of(rank) + 1] += own[i].in;
      if (groups_) bytes[shared_wire(rank)] += shared[i].out;
      if (groups_ && !all_share_) bytes[shared_wire(rank) + 1] += shared[i].in;
    }
    std::vector<Wires::Load> loads;
    loads.reserve(bytes.size());
    for (const auto& [wire, sum] : bytes) loads.push_back({wire, factor * sum});
    return loads;
  }

  Wires wires;
  links::Crossings hosts;

 private:
  static std::uint32_t host_count(const Machine& machine) { return std::ranges::max(machine.placement) + 1; }
  static std::vector<double> rates_in(const Machine& machine) {
    std::vector<double> rates(2 * host_count(machine), machine.network.bandwidth);
    for (const auto& [host, rate] : machine.slow_links) rates[2 * host] = rates[2 * host + 1] = rate;
    if (machine.shared) rates.resize(2 * rates.size(), machine.shared->rate);
    return rates;
  }
  std::uint32_t shared_wire(Rank rank) const {
    return first_shared_ + (all_share_ || !groups_ ? 0 : 2 * groups_->part_of(rank));
  }

  std::uint32_t first_shared_;
  bool all_share_ = false;
  std::optional<links::Crossings> groups_;
};

// The simulation runs a long recording's windows back to back. This adds the time that each stands for
// besides.
class SkippedTime {
 public:
  explicit SkippedTime(const Block& block) {
    if (!block.has_gaps()) return;
    windows_ = &*block.windows;
    for (const Interval& window : windows_->kept()) ends_.push_back(windows_->squeezed(window.end));
    latest_.resize(ends_.size() + 1);
  }

  void note(Time traced, double simulated) {
    if (windows_ == nullptr) return;
    auto& latest = latest_[std::ranges::lower_bound(ends_, traced) - ends_.begin()];
    latest = std::max(latest, Progress({traced, simulated}));
  }

  double total(Time start) const {
    double skipped = 0;
    std::pair before(start, seconds(start));
    for (const Progress& now : latest_) {
      if (!now) continue;
      const double weight =
          part_of(windows_->spread(now->first) - windows_->spread(before.first), now->first - before.first);
      skipped += std::max(weight - 1, 0.0) * (now->second - before.second);
      before = *now;
    }
    return skipped;
  }

 private:
  using Progress = std::optional<std::pair<Time, double>>;

  const Windows* windows_ = nullptr;
  std::vector<Time> ends_;
  std::vector<Progress> latest_;  // of the calls in each window
};

class Simulator {
 public:
  Simulator(const Simulation& simulation, const Machine& machine, const Efforts& efforts)
      : durations(simulation.collectives_.size()),
        simulation_(simulation),
        graph_(simulation.graph_),
        machine_(machine),
        awaited_(simulation.awaited_),
        ready_(awaited_.size(), -INFINITY),
        times_(graph_.first_extra(), NAN),
        thread_in_(times_.size()),
        efforts_(efforts),
        wiring_(graph_.block.job, machine),
        skipped_(graph_.block) {}

  std::vector<double> durations;  // of the collectives

  double run() {
    Time start = Time::max();
    for (const Timeline& timeline : graph_.block.timelines) {
      for (const Thread& thread : timeline.threads) {
        start = std::min(start, thread.start);
        threads_.push_back({&timeline, &thread, thread.first});
        approach(threads_.size() - 1, seconds(thread.start));
      }
    }
    while (!agenda_.empty() || !std::isinf(wiring_.wires.next_event())) {
      if (agenda_.empty() || wiring_.wires.next_event() <= agenda_.top().first) {
        wiring_.wires.take_next_event();
      } else {
        const auto [now, thread] = agenda_.top();
        agenda_.pop();
        enter(thread, now);
      }
      for (; !due_.empty(); due_.pop()) take(due_.front());
    }
    if (finished_ != threads_.size())
      throw std::logic_error("the simulation is stuck; please report this trace");
    return makespan_ + skipped_.total(start);
  }

 private:
  using Step = Simulation::Step;
  using Appointment = std::pair<double, std::uint32_t>;  // of a thread
  struct Position {
    const Timeline* timeline;
    const Thread* thread;
    CallIndex call;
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
    skipped_.note(timeline->calls[call].enter, now);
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
    start_collective(step - first_collective, ready_[step]);
  }

  void start(const MessageTransfer& message, double now) {
    const bool is_local = machine_.placement[message.from] == machine_.placement[message.to];
    const Link& link = is_local ? machine_.local : machine_.network;
    if (is_local)
      return finish(message, link, now, now + static_cast<double>(message.bytes) / link.bandwidth);
    auto& stream = streams_[{message.from, message.to}];
    stream.emplace(&message, now);
    if (stream.size() == 1) pass_next(message, now);
  }

  // One rank's messages to another go one after the other.
  void pass_next(const MessageTransfer& message, double now) {
    wiring_.wires.start(now, wiring_.loads_of(message), [this, &message](double passed) {
      const auto stream = streams_.find({message.from, message.to});
      finish(message, machine_.network, stream->second.front().second, passed);
      stream->second.pop();
      if (stream->second.empty())
        streams_.erase(stream);
      else
        pass_next(*stream->second.front().first, passed);
    });
  }

  void finish(const MessageTransfer& message, const Link& link, double started, double passed) {
    if (simulation_.is_rendezvous(message)) {
      // The request to send is on its way from the send's start; the answer follows the last gate.
      const double cleared = std::max(started, times_[message.send] + link.latency) + link.latency;
      passed += cleared - started;
      reach(message.sender, std::max(cleared, passed - static_cast<double>(message.bytes) *
                                                           message.share_left_when_sent / link.bandwidth));
    }
    reach(message.receiver, passed + link.latency);
  }

  // A member is done when the data has crossed the links, and the last gate on another host is a latency per
  // doubling of the hosts behind it.
  void start_collective(std::size_t index, double now) {
    const CollectiveTransfer& group = *simulation_.collectives_[index];
    const auto known = efforts_.find(kind_of(group));
    const Effort effort = known == efforts_.end() ? Effort() : known->second;
    const std::vector<Wires::Load> loads = wiring_.loads_of(group, effort.bytes);
    const double steps = effort.steps * std::bit_width(wiring_.hosts.parts_in_use() - 1);
    const bool own_block_each = group.pattern == Pattern::all_gather ||
                                group.pattern == Pattern::all_to_all ||
                                group.pattern == Pattern::uneven_all_to_all;
    const double copied =
        now + machine_.local.latency +
        (steps > 0 ? 0
                   : static_cast<double>(group.block_bytes * (own_block_each ? group.members.size() : 1)) /
                         machine_.local.bandwidth);
    wiring_.wires.start(now, loads, [this, &group, index, now, steps, copied](double passed) {
      // Where it only waits for small data that is already on its way, the last host to come need not wait.
      std::pair<double, std::uint32_t> last{-HUGE_VAL, 0};
      double before_last = -HUGE_VAL;
      const auto host_of = [&](std::size_t i) { return machine_.placement[group.shares[i].rank]; };
      for (std::size_t i = 0; i < group.members.size(); ++i) {
        if (group.members[i].starts_it) last = std::max(last, {times_[group.members[i].begin], host_of(i)});
      }
      for (std::size_t i = 0; i < group.members.size(); ++i) {
        if (group.members[i].starts_it && host_of(i) != last.second)
          before_last = std::max(before_last, times_[group.members[i].begin]);
      }
      const bool is_direct = steps <= 1 && group.block_bytes <= usual_eager_limit;
      const double done = passed + steps * machine_.network.latency;
      durations[index] = done - now;
      for (std::size_t i = 0; i < group.members.size(); ++i)
        reach(group.members[i].end,
              std::max(copied, is_direct && host_of(i) == last.second ? done - (now - before_last) : done));
    });
  }

  const Simulation& simulation_;
  const Graph& graph_;
  const Machine& machine_;
  std::vector<std::uint32_t> awaited_;
  std::vector<double> ready_;  // by step
  std::vector<double> times_;  // by node
  std::vector<std::uint32_t> thread_in_;
  const Efforts& efforts_;
  Wiring wiring_;
  SkippedTime skipped_;
  std::map<std::pair<Rank, Rank>, std::queue<std::pair<const MessageTransfer*, double>>>
      streams_;  // with their starts
  std::vector<Position> threads_;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  std::map<Node, std::vector<Appointment>> asleep_;  // until another thread leaves a call
  std::queue<Step> due_;
  std::size_t finished_ = 0;
  double makespan_ = -INFINITY;
};

double Simulation::run(const Machine& machine, const Efforts& efforts) const {
  return Simulator(*this, machine, efforts).run();
}

// The quick calls count: the others waited for something that a new network would not change.
Efforts Simulation::efforts_on(const Machine& machine) const {
  const Efforts plain;
  Simulator simulator(*this, machine, plain);
  simulator.run();
  struct Ratios {
    std::vector<double> values;
    double latencies = 0, all = 0, most_steps = 1;
  };
  std::map<CollectiveKind, Ratios> kinds;
  links::Crossings hosts(graph_.block.job, machine.placement);
  for (std::size_t i = 0; i < collectives_.size(); ++i) {
    const CollectiveTransfer& collective = *collectives_[i];
    hosts.of(Pattern::barrier, collective.shares);
    if (hosts.parts_in_use() < 2 || simulator.durations[i] <= 0) continue;
    Ratios& ratios = kinds[kind_of(collective)];
    const double steps = std::bit_width(hosts.parts_in_use() - 1);
    ratios.values.push_back(seconds(collective.took) / simulator.durations[i]);
    ratios.latencies += steps * machine.network.latency;
    ratios.all += simulator.durations[i];
    ratios.most_steps = 2 * static_cast<double>(collective.members.size() - 1) / steps;
  }
  Efforts efforts;
  for (auto& [kind, ratios] : kinds) {
    std::ranges::sort(ratios.values);
    const double ratio = ratios.values[(ratios.values.size() - 1) / 4],
                 in_latency = ratios.latencies / ratios.all;
    if (in_latency > 0.5)
      efforts[kind].steps = std::clamp(1 + (ratio - 1) / in_latency, 1.0, ratios.most_steps);
    else
      efforts[kind] = {std::clamp(ratio, 1.0, ratios.most_steps), std::max(ratio, 1.0)};
  }
  return efforts;
}

}  // namespace mpiwhy::predict
