#include "analyzer/replay/replay.hpp"

namespace mpiwhy {
namespace {

// The first call from `from` on that is entered after the mark. It is mostly near.
CallIndex first_after(const Timeline& timeline, const Thread& thread, CallIndex from, Time mark) {
  CallIndex end = from;
  for (CallIndex stride = 1; end < thread.end && timeline.calls[end].enter <= mark; stride *= 2) {
    from = end + 1;
    end += std::min(stride, thread.end - end);
  }
  const auto calls = timeline.calls.begin();
  return std::ranges::upper_bound(calls + from, calls + end, mark, {}, &Call::enter) - calls;
}

// A thread that waits says nothing: the one that it waits for does.
std::optional<Time> progress_of(const Graph& graph, const Timeline& timeline, const Thread& thread,
                                const Removed& removed, const Replayed& replayed, Time mark, CallIndex next) {
  const std::vector<Call>& calls = timeline.calls;
  if (next == thread.end || mark < thread.start) return std::nullopt;
  const Interval work{timeline.work_start(thread, next), calls[next].enter};
  const Time entered(replayed.nodes[graph.enter_node(timeline, next)]);
  const Time gap = removed.gap_of(timeline, calls[next], timeline.stall_of(next), work.length());
  if (mark >= work.begin) return entered - scaled(gap, part_of(work.end - mark, work.length()));
  if (timeline.handover_to(next) != nullptr || mark < calls[next - 1].ready) return std::nullopt;
  const Call& call = calls[next - 1];
  const Time transfer = removed.transfer_of(timeline, call, timeline.stall_of(next - 1));
  return entered - gap - scaled(transfer, part_of(call.leave - mark, call.transfer()));
}

}  // namespace

std::vector<Time> progress_at(const Graph& graph, Time origin, const Removed& removed,
                              const Replayed& replayed, std::span<const Time> marks) {
  struct Entry {
    std::optional<Time> reached;
    Time saved{};
  };
  Exchange& exchange = graph.block.exchange;
  std::vector<Entry> own(marks.size());
  for (const Timeline& timeline : graph.block.timelines) {
    for (const Thread& thread : timeline.threads) {
      CallIndex next = thread.first;
      for (std::size_t i = 0; i < marks.size(); ++i) {
        next = first_after(timeline, thread, next, marks[i]);
        own[i].reached =
            std::max(own[i].reached, progress_of(graph, timeline, thread, removed, replayed, marks[i], next));
      }
    }
  }
  for (const auto& [node, time] :
       std::span(graph.cuts).first(replayed.restarts_at_cuts ? graph.cuts.size() : 0)) {
    const std::size_t next = std::ranges::lower_bound(marks, time) - marks.begin();
    if (next < marks.size()) own[next].saved += time - origin - Time(replayed.nodes[node]);
  }
  const std::vector<Entry> all = all_gather(exchange, own);
  std::vector<Time> progress;
  Time saved{}, latest{};
  for (std::size_t i = 0; i < marks.size(); ++i) {
    std::optional<Time> reached;
    for (std::size_t entry = i; entry < all.size(); entry += marks.size()) {
      reached = std::max(reached, all[entry].reached);
      saved += all[entry].saved;
    }
    if (reached) latest = std::clamp(*reached - saved, latest, replayed.makespan);
    progress.push_back(latest);
  }
  return progress;
}

}  // namespace mpiwhy
