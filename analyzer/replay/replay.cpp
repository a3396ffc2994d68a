#include "analyzer/replay/replay.hpp"

#include <stdexcept>
#include <utility>

#include "analyzer/matching/batches.hpp"
#include "analyzer/replay/batched_replay.hpp"
#include "analyzer/timelines/memory.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t prefetched_tasks = 4;

// These cache lines from the item on, which may lie past the end of its array.
template <std::size_t... lines>
[[gnu::always_inline]] inline void prefetch(const void* item) {
  (__builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(item) + 64 * lines)),
   ...);
}

// Threads, joins and exports are tasks: each runs until it needs a node that has no time yet. Such a node
// holds, as a negative number, the first of the tasks that wait for it.
//
// Several workers would trade updates once for each step of the job. So they start afresh at each cut, at its
// measured time, and take what each stretch has saved off the makespan.
class Replayer {
 public:
  Replayer(const Graph& graph, Time origin, const Removed& removed)
      : graph_(graph),
        removed_(removed),
        origin_(origin),
        uses_cuts_(graph.block.exchange.workers() > 1),
        first_export_(graph.extras.size()),
        first_walker_(first_export_ + graph.exports.size()),
        next_waiter_(first_walker_),
        updates_(graph.block.exchange.workers()) {
    reserve_huge(nodes_, graph.first_extra() + graph.extras.size());
    nodes_.assign(graph.first_extra() + graph.extras.size(), nobody_waits);
    for (const Timeline& timeline : graph.block.timelines) {
      for (const Thread& thread : timeline.threads)
        add_walker(timeline, thread, removed.start_of(timeline, thread, origin));
    }

    next_input_.reserve(graph.extras.size());
    for (const Graph::Extra& extra : graph.extras) next_input_.push_back(extra.first_input);
  }

  // Empty if the workers have to meet too often.
  std::optional<Replayed> run() && {
    for (Task task = next_waiter_.size(); task-- > 0;) resume_all_from(task);
    while (!held_up_.empty()) {
      for (const Task task : std::exchange(held_up_, {})) go_on_at_next_cut(task);
    }
    Exchange& exchange = graph_.block.exchange;
    if (exchange.workers() > 1) {
      for (std::uint64_t rounds_left = rounds_worth_batches(graph_); trade_updates(exchange);) {
        if (--rounds_left == 0) return std::nullopt;
      }
    }
    if (idle_walkers_.size() != walkers_.size())
      throw std::logic_error("the replay is stuck; please report this trace");
    Time saved{};
    for (const auto& [node, time] : graph_.cuts)
      saved += uses_cuts_ ? time - origin_ - Time(nodes_[node]) : Time{};
    return Replayed{
        all_reduce(exchange, makespan_, std::ranges::max) - all_reduce(exchange, saved, std::plus()),
        std::move(nodes_), uses_cuts_};
  }

 private:
  using Task = std::uint32_t;
  static constexpr std::int64_t nobody_waits = -1;
  static constexpr Node still_busy = UINT32_MAX;

  struct Walker {
    const Timeline* timeline;
    const Call* calls;
    const Need *need, *needs_end;
    const Stall* stall;
    const Handover* handover;  // null if the rank has none
    const CallIndex* awaited_leave;
    Node first_node;
    CallIndex call;
    Time measured;  // where the gap before `call` began
    Time clock;
    bool entered = false;
    bool is_foremost = true;  // no other has gone on at its next cut
    bool is_held_up = false;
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
    start_walker(
        {&timeline, timeline.calls.data(), first_from(graph_.needs[index], thread.first, call_of),
         first_from(graph_.needs[index], thread.end, call_of),
         first_from(timeline.stalls, thread.first, &Stall::call),
         timeline.handovers.empty() ? nullptr : first_from(timeline.handovers, thread.first, &Handover::call),
         first_from(graph_.awaited_leaves[index], thread.first, std::identity()), graph_.first_node[index],
         thread.first, thread.start, start});
  }

  Task start_walker(const Walker& walker) {
    if (idle_walkers_.empty()) {
      idle_walkers_.push_back(next_waiter_.size());
      next_waiter_.emplace_back();
      walkers_.emplace_back();
    }
    const Task task = idle_walkers_.back();
    idle_walkers_.pop_back();
    walkers_[task - first_walker_] = walker;
    return task;
  }

  void go_on_at_next_cut(Task task) {
    Walker& behind = walkers_[task - first_walker_];
    if (!std::exchange(behind.is_held_up, false)) return;
    Walker ahead = behind;
    behind.is_foremost = false;
    const Call* const calls = ahead.calls;
    for (; !calls[ahead.call].cut; ++ahead.call) {
      if (calls[ahead.call].end_mark) return;
      if (calls[ahead.call].stalled) ++ahead.stall;
    }
    ahead.entered = true;
    resume_all_from(start_walker(ahead));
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
      if (woken_.size() >= 2 * prefetched_tasks) prefetch_woken();
      if (task >= first_walker_) {
        walk(task);
      } else if (task < first_export_) {
        join(task);
      } else if (const auto& [node, ghost] = graph_.exports[task - first_export_]; is_known(node, task)) {
        updates_[ghost.worker].push_back({ghost.node, Time(nodes_[node])});
      }
    }
  }

  // A collective wakes all ranks, and by then many ranks have pushed each other out of the cache.
  // Inlined, because GCC drops a call that only prefetches.
  [[gnu::always_inline]] void prefetch_woken() const {
    if (const Task later = woken_[woken_.size() - 2 * prefetched_tasks]; later >= first_walker_)
      prefetch<0, 1, 2>(&walkers_[later - first_walker_]);
    const Task soon = woken_[woken_.size() - prefetched_tasks];
    if (soon < first_walker_) return;
    const Walker& walker = walkers_[soon - first_walker_];
    prefetch<0, 1, 2, 3, 4>(walker.calls + walker.call);
    prefetch<0, 1>(walker.need);
    prefetch<0, 1>(&nodes_[walker.first_node + walker.call]);
  }

  void join(Task task) {
    const Graph::Extra& extra = graph_.extras[task];
    if (!extra.is_join()) return;
    for (auto& next = next_input_[task]; next < extra.end_input; ++next) {
      if (!is_known(graph_.inputs[next], task)) return;
    }
    std::int64_t latest = 0;
    for (auto i = extra.first_input; i < extra.end_input; ++i)
      latest = std::max(latest, nodes_[graph_.inputs[i]]);
    publish(graph_.first_extra() + task, Time(latest));
  }

  [[gnu::flatten]] void walk(Task task) {
    Walker walker = walkers_[task - first_walker_];  // a copy, which no store to a node can change
    const bool ended = walk_on(walker, task);
    const bool was_held_up = std::exchange(walker.is_held_up, !ended && uses_cuts_ && walker.is_foremost);
    if (walker.is_held_up && !was_held_up) held_up_.push_back(task);
    walkers_[task - first_walker_] = walker;
    if (!ended) return;
    makespan_ = std::max(makespan_, walker.clock);
    idle_walkers_.push_back(task);
  }

  bool walk_on(Walker& walker, Task task) {
    for (;; ++walker.call) {
      const Call& call = walker.calls[walker.call];
      // The processor cannot follow the arrays of many ranks that take turns.
      prefetch<4>(&call);
      prefetch<4>(walker.need);
      prefetch<4>(&nodes_[walker.first_node + walker.call]);
      if (!walker.entered && !cross_gap(walker, call, task)) return false;
      if (call.end_mark) return true;
      if (call.cut && uses_cuts_) {
        if (!walker.is_foremost) return true;
        walker.clock = call.ready - origin_;
        while (walker.need != walker.needs_end && walker.need->call <= walker.call) ++walker.need;
      }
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
    if (walker.handover != nullptr && walker.handover != std::to_address(timeline.handovers.end()) &&
        walker.handover->call == walker.call) {
      const Node after = graph_.leave_node(timeline, walker.handover->after);
      if (!is_known(after, task)) return false;
      walker.clock = std::max(walker.clock, Time(nodes_[after]));
      walker.measured = timeline.calls[walker.handover++->after].leave;
    }
    Time gap = removed_.gap_of(timeline, call, call.stalled ? *walker.stall : no_stall,
                               call.enter - walker.measured);
    if (removed_.steady_work) [[unlikely]]
      gap = removed_.steady_gap(graph_, timeline, walker.call);
    walker.clock += std::max(gap, Time{});
    publish(walker.first_node + walker.call, walker.clock);
    return true;
  }

  void leave(Walker& walker, const Call& call) {
    const Timeline& timeline = *walker.timeline;
    walker.clock += removed_.transfer_of(timeline, call, call.stalled ? *walker.stall++ : no_stall);
    walker.measured = call.leave;
    walker.entered = false;
    if (walker.handover == nullptr) return;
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
  Time origin_;
  bool uses_cuts_;
  std::size_t first_export_, first_walker_;  // among the tasks, which begin with the extra nodes
  std::vector<Task> next_waiter_;            // by task: the next on the same node, plus one
  std::vector<std::int64_t> nodes_;
  std::vector<Walker> walkers_;
  std::vector<std::uint32_t> next_input_;  // by extra node
  std::vector<Task> woken_, held_up_, idle_walkers_;
  Outbox<Update> updates_;
  Time makespan_{};
};

}  // namespace

Replayed replay(const Graph& graph, Time origin, const Removed& removed) {
  if (!graph.needs_batches) {
    if (auto replayed = Replayer(graph, origin, removed).run()) return std::move(*replayed);
    graph.needs_batches = true;
  }
  return replay_in_batches(graph, origin, removed);
}

}  // namespace mpiwhy
