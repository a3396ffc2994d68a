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
  // A call, with the first need and stall that are not of an earlier one.
  struct Position {
    CallIndex call;
    const Need *need, *needs_end;
    const Stall* stall;
  };

  Position position_of(const Timeline& timeline, CallIndex call) const {
    const std::vector<Need>& needs = graph_.needs[graph_.index_of(timeline)];
    const auto call_of = [](const Need& need) -> CallIndex { return need.call; };
    return {call, std::to_address(std::ranges::lower_bound(needs, call, {}, call_of)),
            std::to_address(needs.end()),
            std::to_address(std::ranges::lower_bound(timeline.stalls, call, {}, &Stall::call))};
  }

  [[gnu::flatten]] void add_calls(const Batch::Calls& calls) {
    const Timeline& timeline = *calls.timeline;
    const Thread& thread = *calls.thread;
    const bool begins_thread = calls.first == thread.first;
    Position at = position_of(timeline, begins_thread ? calls.first : calls.first - 1);
    const Time start = begins_thread ? removed_.start_of(timeline, thread, origin_)
                                     : Time(nodes_[graph_.enter_node(timeline, at.call)]);
    for (CallIndex call = calls.first; call < calls.end; ++call) {
      const std::size_t earlier_inputs = equations_.inputs.size();
      const Time transfer = call == thread.first ? Time{} : leave(timeline, at);
      Time work_start = timeline.gap_start(thread, call);
      if (!timeline.handovers.empty()) [[unlikely]] {
        if (const Handover* handover = timeline.handover_to(call)) {
          Position other = position_of(timeline, handover->after);
          add_input(graph_.enter_node(timeline, handover->after), leave(timeline, other));
          work_start = timeline.calls[handover->after].leave;
        }
      }
      const Time gap = gap_before(timeline, at, work_start);
      for (Input& input : std::span(equations_.inputs).subspan(earlier_inputs)) input.delay += gap;
      Equation& equation = equations_.of_nodes.emplace_back();
      equation.delay = (call == calls.first ? start : Time{}) + transfer + gap;
      equation.inputs = equations_.inputs.size() - earlier_inputs;
    }
  }

  Time gap_before(const Timeline& timeline, const Position& at, Time work_start) const {
    const Call& call = timeline.calls[at.call];
    Time gap = removed_.gap_of(timeline, call, call.stalled ? *at.stall : no_stall, call.enter - work_start);
    if (removed_.steady_work) gap = removed_.steady_gap(graph_, timeline, at.call);
    return std::max(gap, Time{});
  }

  // Adds the call's needs as inputs, moves on to the next call, and returns the transfer.
  Time leave(const Timeline& timeline, Position& at) {
    const Call& call = timeline.calls[at.call];
    const Time transfer = removed_.transfer_of(timeline, call, call.stalled ? *at.stall++ : no_stall);
    for (; at.need != at.needs_end && at.need->call == at.call; ++at.need) add_input(at.need->node, transfer);
    ++at.call;
    return transfer;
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
      const Equation& first = equations_[index.first_record(range)];
      cursors_.push_back({index.first_record(range), input, input + first.inputs, first.delay.count()});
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
      if (times_[index_.first_record(range + 1) - 1] < 0) stuck();
    }
    times_.resize(equations_.size());
    return std::move(times_);
  }

 private:
  // Where a range has got to.
  struct Cursor {
    std::uint32_t record = 0;
    std::uint32_t input = 0, inputs_end = 0;  // those of the record that are still to come
    std::int64_t time = 0;                    // of the record, so far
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
    // Copies, which no store of a time can change.
    std::uint32_t record = at.record, input = at.input, inputs_end = at.inputs_end;
    std::int64_t time = at.time;
    for (const std::uint32_t end = index_.first_record(range + 1);;) {
      for (; input < inputs_end; ++input) {
        std::int64_t& source = times_[records_[input]];
        if (source < 0) {
          at = {record, input, inputs_end, time, std::exchange(source, no_time_yet - 1 - range)};
          return;
        }
        time = std::max(time, source + inputs_[input].delay.count());
      }
      for (auto waiter = std::exchange(times_[record], time); waiter != no_time_yet;
           waiter = cursors_[ready.back()].next_waiter)
        ready.push_back(no_time_yet - 1 - waiter);
      if (++record == end) return;
      time += equations_[record].delay.count();
      inputs_end += equations_[record].inputs;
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
