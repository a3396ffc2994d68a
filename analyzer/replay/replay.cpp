#include "analyzer/replay/replay.hpp"

#include <stdexcept>
#include <utility>

#include "analyzer/timelines/memory.hpp"

namespace mpiwhy {
namespace {

// For a prefetch, which may point past the end of its array.
const void* ahead_of(const void* item) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(item) + 256);
}

// Threads, joins and exports are tasks: each runs until it needs a node that has no time yet. Such a node
// holds, as a negative number, the first of the tasks that wait for it.
class Replayer {
 public:
  Replayer(const Graph& graph, Time origin, const Removed& removed)
      : graph_(graph), removed_(removed), updates_(graph.block.exchange.workers()) {
    reserve_huge(nodes_, graph.first_extra() + graph.extras.size());
    nodes_.assign(graph.first_extra() + graph.extras.size(), nobody_waits);
    for (const Timeline& timeline : graph.block.timelines) {
      const Time shift =
          removed.startup && timeline.figures.initialized ? timeline.figures.init_leave : origin;
      for (const Thread& thread : timeline.threads) add_walker(timeline, thread, thread.start - shift);
    }
    first_export_ = walkers_.size() + graph.extras.size();
    next_waiter_.resize(first_export_ + graph.exports.size());
    next_input_.reserve(graph.extras.size());
    for (const Graph::Extra& extra : graph.extras) next_input_.push_back(extra.first_input);
  }

  Replayed run() && {
    for (Task task = next_waiter_.size(); task-- > 0;) resume_all_from(task);
    Exchange& exchange = graph_.block.exchange;
    while (exchange.workers() > 1 && trade_updates(exchange)) {
    }
    if (finished_ != walkers_.size()) throw std::logic_error("the replay is stuck; please report this trace");
    return {all_reduce(exchange, makespan_, std::ranges::max), std::move(nodes_)};
  }

 private:
  using Task = std::uint32_t;
  static constexpr std::int64_t nobody_waits = -1;
  static constexpr Node still_busy = UINT32_MAX;

  struct Walker {
    const Timeline* timeline;
    const Need *need, *needs_end;
    const Stall* stall;
    const Handover* handover;
    const CallIndex* awaited_leave;
    Node first_node;
    CallIndex call;
    Time measured;  // where the gap before `call` began
    Time clock;
    bool entered = false;
  };
  struct Update {
    Node node;
    Time time;
  };

  template <typename Items, typename Key>
  static auto first_from(const Items& items, CallIndex call, Key key) {
    return std::to_address(std::ranges::lower_bound(items, call, {}, key));
  }

  void add_walker(const Timeline& timeline, const Thread& thread, Time start) {
    const std::size_t index = graph_.index_of(timeline);
    const auto call_of = [](const Need& need) -> CallIndex { return need.call; };
    walkers_.push_back({&timeline, first_from(graph_.needs[index], thread.first, call_of),
                        first_from(graph_.needs[index], thread.end, call_of),
                        first_from(timeline.stalls, thread.first, &Stall::call),
                        first_from(timeline.handovers, thread.first, &Handover::call),
                        first_from(graph_.awaited_leaves[index], thread.first, std::identity()),
                        graph_.first_node[index], thread.first, thread.start, start});
  }

  // If the node has no time yet, the task goes to sleep on it.
  bool is_known(Node node, Task task) {
    if (nodes_[node] >= 0) return true;
    next_waiter_[task] = -nodes_[node] - 1;
    nodes_[node] = -static_cast<std::int64_t>(task) - 2;
    return false;
  }

  void publish(Node node, Time time) {
    const std::int64_t waiters = std::exchange(nodes_[node], time.count());
    if (waiters != nobody_waits) wake(-waiters - 1);
  }

  [[gnu::noinline]] void wake(Task link) {
    for (; link != 0; link = next_waiter_[link - 1]) woken_.push_back(link - 1);
  }

  void resume_all_from(Task first) {
    woken_.push_back(first);
    resume_woken();
  }

  void resume_woken() {
    while (!woken_.empty()) {
      const Task task = woken_.back();
      woken_.pop_back();
      if (task < walkers_.size()) {
        walk(task);
      } else if (task < first_export_) {
        join(task);
      } else if (const auto& [node, ghost] = graph_.exports[task - first_export_]; is_known(node, task)) {
        updates_[ghost.worker].push_back({ghost.node, Time(nodes_[node])});
      }
    }
  }

  void join(Task task) {
    const std::size_t index = task - walkers_.size();
    const Graph::Extra& extra = graph_.extras[index];
    if (!extra.is_join()) return;
    for (auto& next = next_input_[index]; next < extra.end_input; ++next) {
      if (!is_known(graph_.inputs[next], task)) return;
    }
    std::int64_t latest = 0;
    for (auto i = extra.first_input; i < extra.end_input; ++i)
      latest = std::max(latest, nodes_[graph_.inputs[i]]);
    publish(graph_.first_extra() + index, Time(latest));
  }

  [[gnu::flatten]] void walk(Task task) {
    Walker walker = walkers_[task];  // a copy, which no store to a node can change
    const bool ended = walk_on(walker, task);
    walkers_[task] = walker;
    if (!ended) return;
    makespan_ = std::max(makespan_, walker.clock);
    ++finished_;
  }

  bool walk_on(Walker& walker, Task task) {
    const Call* const calls = walker.timeline->calls.data();
    for (;; ++walker.call) {
      const Call& call = calls[walker.call];
      // The processor cannot follow the arrays of many ranks that take turns.
      __builtin_prefetch(ahead_of(&call));
      __builtin_prefetch(ahead_of(walker.need));
      __builtin_prefetch(ahead_of(&nodes_[walker.first_node + walker.call]), 1);
      if (!walker.entered && !cross_gap(walker, call, task)) return false;
      if (call.end_mark) return true;
      walker.entered = true;
      for (; walker.need != walker.needs_end && walker.need->call == walker.call; ++walker.need) {
        if (!is_known(walker.need->node, task)) return false;
        walker.clock = std::max(walker.clock, Time(nodes_[walker.need->node]));
      }
      leave(walker, call);
    }
  }

  bool cross_gap(Walker& walker, const Call& call, Task task) {
    const Timeline& timeline = *walker.timeline;
    if (walker.handover != std::to_address(timeline.handovers.end()) &&
        walker.handover->call == walker.call) {
      const Node after = graph_.leave_node(timeline, walker.handover->after);
      if (!is_known(after, task)) return false;
      walker.clock = std::max(walker.clock, Time(nodes_[after]));
      walker.measured = timeline.calls[walker.handover++->after].leave;
    }
    Time gap = call.enter - walker.measured;
    if (call.stalled && removed_.recorder) gap -= walker.stall->gap_recorder;
    if (call.stalled && removed_.cpu_contention) gap -= walker.stall->gap_queued;
    if (call.stalled && removed_.blocked) gap -= walker.stall->gap_asleep;
    walker.clock += std::max(gap, Time{});
    publish(walker.first_node + walker.call, walker.clock);
    return true;
  }

  void leave(Walker& walker, const Call& call) {
    const Timeline& timeline = *walker.timeline;
    const Time contention = call.stalled ? walker.stall++->contention : Time{};
    const bool free = call.file      ? removed_.mpi_io
                      : call.network ? removed_.network
                                     : removed_.local_communication;
    if (!free) walker.clock += call.transfer() - (removed_.cpu_contention ? contention : Time{});
    walker.measured = call.leave;
    walker.entered = false;
    if (timeline.handovers.empty()) return;
    const auto& awaited = graph_.awaited_leaves[graph_.index_of(timeline)];
    if (walker.awaited_leave != std::to_address(awaited.end()) && *walker.awaited_leave == walker.call) {
      publish(graph_.leave_node(timeline, *walker.awaited_leave++), walker.clock);
    }
  }

  // A worker with news tells all that it is busy, so all stop in the first round in which none is.
  bool trade_updates(Exchange& exchange) {
    if (std::ranges::any_of(updates_, [](const auto& updates) { return !updates.empty(); })) {
      for (auto& updates : updates_) updates.push_back({still_busy});
    }
    const auto news = deliver(exchange, std::exchange(updates_, Outbox<Update>(exchange.workers())));
    for (const Update& update : news) {
      if (update.node != still_busy) publish(update.node, update.time);
    }
    resume_woken();
    return !news.empty();
  }

  const Graph& graph_;
  Removed removed_;
  std::vector<std::int64_t> nodes_;
  std::vector<Walker> walkers_;
  std::vector<std::uint32_t> next_input_;  // by extra node
  std::vector<Task> next_waiter_;          // by task: the next on the same node, plus one
  std::vector<Task> woken_;
  Outbox<Update> updates_;
  std::size_t first_export_ = 0;
  std::size_t finished_ = 0;
  Time makespan_{};
};

}  // namespace

Replayed replay(const Graph& graph, Time origin, const Removed& removed) {
  return Replayer(graph, origin, removed).run();
}

}  // namespace mpiwhy
