// The workers turn each batch into equations, worker 0 solves them, and the workers keep the nodes' times.

#include <stdexcept>
#include <utility>

#include "analyzer/matching/batches.hpp"
#include "analyzer/replay/batched_replay.hpp"
#include "analyzer/timelines/memory.hpp"

namespace mpiwhy {
namespace {

constexpr std::int64_t no_time_yet = -1;

[[noreturn]] void stuck() { throw std::logic_error("the replay is stuck; please report this trace"); }

// A node is at least `delay` later than the one before it in its range, or than 0 if there is none.
struct Equation {
  Time delay{};
  std::uint32_t inputs = 0;
};

// It is also at least `delay` later than each of its inputs.
struct Input {
  NodeRef source;
  Time delay{};
};

struct Equations {
  std::vector<Equation> of_nodes;
  std::vector<Input> inputs;
};

class EquationWriter {
 public:
  EquationWriter(const Graph& graph, Time origin, const Removed& removed, std::span<const std::int64_t> nodes)
      : graph_(graph), origin_(origin), removed_(removed), nodes_(nodes) {}

  Equations write(const Batch& batch) && {
    std::size_t count = 0;
    for (const NodeRange& range : batch.ranges) count += range.count;
    equations_.of_nodes.reserve(count);
    equations_.inputs.reserve(count);
    for (const Batch::Calls& calls : batch.calls) add_calls(calls);
    for (const Node node : batch.joins) {
      const Graph::Extra& join = graph_.extras[node - graph_.first_extra()];
      for (auto i = join.first_input; i < join.end_input; ++i) add_input(graph_.inputs[i], Time{});
      equations_.of_nodes.push_back({Time{}, join.end_input - join.first_input});
    }
    return std::move(equations_);
  }

 private:
  [[gnu::flatten]] void add_calls(const Batch::Calls& calls) {
    const Timeline& timeline = *calls.timeline;
    const Thread& thread = *calls.thread;
    const Need* need = first_need(timeline, std::max(calls.first, thread.first + 1) - 1);
    for (CallIndex call = calls.first; call < calls.end; ++call) {
      const std::size_t earlier_inputs = equations_.inputs.size();
      const Time gap = gap_before(timeline, thread, call);
      Time delay = call == thread.first ? removed_.start_of(timeline, thread, origin_) + gap
                                        : add_needs(timeline, call - 1, gap, need);
      if (call == calls.first && call != thread.first)
        delay += Time(nodes_[graph_.enter_node(timeline, call - 1)]);
      if (const Handover* handover = timeline.handover_to(call)) {
        const Need* its_need = first_need(timeline, handover->after);
        add_input(graph_.enter_node(timeline, handover->after),
                  add_needs(timeline, handover->after, gap, its_need));
      }
      Equation& equation = equations_.of_nodes.emplace_back();
      equation.delay = delay;
      equation.inputs = equations_.inputs.size() - earlier_inputs;
    }
  }

  Time gap_before(const Timeline& timeline, const Thread& thread, CallIndex call) const {
    if (removed_.steady_work) return std::max(removed_.steady_gap(graph_, timeline, call), Time{});
    const Time gap = timeline.calls[call].enter - timeline.work_start(thread, call);
    return timeline.calls[call].stalled ? removed_.gap_of(gap, timeline.stall_of(call))
                                        : std::max(gap, Time{});
  }

  const Need* first_need(const Timeline& timeline, CallIndex call) const {
    return std::to_address(std::ranges::lower_bound(graph_.needs[graph_.index_of(timeline)], call, {},
                                                    [](const Need& need) -> CallIndex { return need.call; }));
  }

  // For a node that is `gap` later than the call's Leave. Returns its delay after the call's Enter.
  Time add_needs(const Timeline& timeline, CallIndex call, Time gap, const Need*& need) {
    const Time delay = removed_.transfer_of(timeline.calls[call], timeline.stall_of(call).contention) + gap;
    const Need* const end = std::to_address(graph_.needs[graph_.index_of(timeline)].end());
    for (; need != end && need->call == call; ++need) add_input(need->node, delay);
    return delay;
  }

  void add_input(Node node, Time delay) {
    Input& input = equations_.inputs.emplace_back();
    input.source = graph_.original_of(node);
    input.delay = delay;
  }

  const Graph& graph_;
  Time origin_;
  const Removed& removed_;
  std::span<const std::int64_t> nodes_;
  Equations equations_;
};

// Every worker makes one. Only that of worker 0 has anything to solve; the others answer its questions.
class Solver {
 public:
  Solver(Exchange& exchange, const BatchIndex& index, Equations own, std::span<const std::int64_t> nodes)
      : index_(index),
        equations_(gather(exchange, std::move(own.of_nodes))),
        inputs_(gather(exchange, std::move(own.inputs))),
        times_(equations_.size(), no_time_yet) {
    locate_inputs(exchange, nodes);
    for (std::uint32_t range = 0, input = 0; range < index.ranges().size(); ++range) {
      cursors_.push_back({index.first_record(range), input});
      for (auto i = index.first_record(range); i < index.first_record(range + 1); ++i)
        input += equations_[i].inputs;
    }
  }

  // By record.
  std::vector<std::int64_t> solve() && {
    std::vector<std::uint32_t> ready;
    for (std::uint32_t range = cursors_.size(); range-- > 0;) ready.push_back(range);
    while (!ready.empty()) {
      const std::uint32_t range = ready.back();
      ready.pop_back();
      advance(range, ready);
    }
    for (std::size_t range = 0; range < cursors_.size(); ++range) {
      if (cursors_[range].record != index_.first_record(range + 1)) stuck();
    }
    times_.resize(equations_.size());
    return std::move(times_);
  }

 private:
  struct Cursor {
    std::uint32_t record = 0, input = 0;
    std::uint32_t inputs_done = 0;  // of that record
    std::int64_t latest = 0;        // of those
    std::int64_t previous = 0;
    std::int64_t next_waiter = no_time_yet;
  };

  // The inputs from earlier batches get records after those of the batch.
  void locate_inputs(Exchange& exchange, std::span<const std::int64_t> nodes) {
    Outbox<Node> questions(exchange.workers());
    std::vector<std::vector<std::uint32_t>> askers(exchange.workers());
    records_.resize(inputs_.size());
    for (std::uint32_t i = 0; i < inputs_.size(); ++i) {
      const NodeRef source = inputs_[i].source;
      if (const auto record = index_.find(source)) {
        records_[i] = *record;
      } else {
        questions[source.worker].push_back(source.node);
        askers[source.worker].push_back(i);
      }
    }
    std::vector<std::int64_t> answers;
    for (const Node node : deliver(exchange, std::move(questions))) answers.push_back(nodes[node]);
    answers = gather(exchange, std::move(answers));
    if (std::ranges::count(answers, no_time_yet) > 0) stuck();
    std::uint32_t record = times_.size();
    for (const auto& of_worker : askers) {
      for (const std::uint32_t input : of_worker) records_[input] = record++;
    }
    times_.insert(times_.end(), answers.begin(), answers.end());
  }

  // Until an input has no time yet. Such a record holds, as a negative number, the ranges that wait for it.
  void advance(std::uint32_t range, std::vector<std::uint32_t>& ready) {
    Cursor& at = cursors_[range];
    for (const std::uint32_t end = index_.first_record(range + 1); at.record < end; ++at.record) {
      const Equation& equation = equations_[at.record];
      for (; at.inputs_done < equation.inputs; ++at.inputs_done, ++at.input) {
        std::int64_t& source = times_[records_[at.input]];
        if (source < 0) {
          at.next_waiter = std::exchange(source, no_time_yet - 1 - range);
          return;
        }
        at.latest = std::max(at.latest, source + inputs_[at.input].delay.count());
      }
      at.previous = std::max(at.previous + equation.delay.count(), std::exchange(at.latest, 0));
      at.inputs_done = 0;
      for (auto waiter = std::exchange(times_[at.record], at.previous); waiter != no_time_yet;
           waiter = cursors_[ready.back()].next_waiter)
        ready.push_back(no_time_yet - 1 - waiter);
    }
  }

  const BatchIndex& index_;
  std::vector<Equation> equations_;
  std::vector<Input> inputs_;
  std::vector<std::uint32_t> records_;  // by input: its source
  std::vector<std::int64_t> times_;     // by record
  std::vector<Cursor> cursors_;         // by range
};

}  // namespace

Replayed replay_in_batches(const Graph& graph, Time origin, const Removed& removed) {
  Exchange& exchange = graph.block.exchange;
  std::vector<std::int64_t> nodes;
  reserve_huge(nodes, graph.first_extra() + graph.extras.size());
  nodes.assign(graph.first_extra() + graph.extras.size(), no_time_yet);
  const std::vector<Time> borders = batch_borders(graph);
  for (std::size_t i = 0; i + 1 < borders.size(); ++i) {
    const Batch batch = batch_between(graph, borders[i], borders[i + 1]);
    const BatchIndex index(exchange, batch);
    const std::vector<std::int64_t> times =
        Solver(exchange, index, EquationWriter(graph, origin, removed, nodes).write(batch), nodes).solve();
    Outbox<std::int64_t> outbox(exchange.workers());
    for (std::size_t range = 0; range < index.ranges().size(); ++range) {
      std::vector<std::int64_t>& to = outbox[index.ranges()[range].first.worker];
      to.insert(to.end(), times.begin() + index.first_record(range),
                times.begin() + index.first_record(range + 1));
    }
    const std::vector<std::int64_t> own = deliver(exchange, std::move(outbox));
    auto next = own.begin();
    for (const NodeRange& range : batch.ranges)
      next = std::ranges::copy_n(next, range.count, nodes.begin() + range.first.node).in;
  }
  Time makespan{};
  for (const Timeline& timeline : graph.block.timelines) {
    for (const Thread& thread : timeline.threads)
      makespan = std::max(makespan, Time(nodes[graph.enter_node(timeline, thread.end - 1)]));
  }
  return {all_reduce(exchange, makespan, std::ranges::max), std::move(nodes)};
}

}  // namespace mpiwhy
