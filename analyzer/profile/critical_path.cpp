#include "analyzer/profile/passes.hpp"

#include <map>
#include <stdexcept>
#include <utility>

#include "analyzer/matching/batches.hpp"

namespace mpiwhy {
namespace {

constexpr NodeRef path_end{UINT32_MAX};

class PathWalker {
 public:
  PathWalker(const Graph& graph, const SiteGroups& groups, bool marks_calls)
      : graph_(graph), groups_(groups), work_(graph.needs.size()) {
    for (const auto& needs : graph.needs) cursors_.push_back(needs.size());
    for (Timeline& timeline : graph.block.timelines) {
      timeline.critical_samples.resize(timeline.code_samples.size());
      if (marks_calls) timeline.critical_calls.resize(timeline.calls.size());
    }
    sample_cursors_.resize(cursors_.size());
  }

  // Returns where the path goes on at another worker, if it does.
  std::optional<NodeRef> walk_from(Node node) {
    for (std::optional<Node> next = node; next;) {
      if (*next < graph_.first_extra()) {
        const auto index = std::ranges::upper_bound(graph_.first_node, *next) - graph_.first_node.begin() - 1;
        next = walk_rank(graph_.block.timelines[index], *next - graph_.first_node[index]);
        continue;
      }
      const Graph::Extra& extra = graph_.extras[*next - graph_.first_extra()];
      if (!extra.is_join()) return extra.remote;
      next = graph_.inputs[extra.first_input];
    }
    return std::nullopt;
  }

  // For each node of the batch, the one that a path through it goes back to, or `path_end`.
  std::vector<NodeRef> predecessors_in(const Batch& batch) {
    std::vector<NodeRef> all;
    for (const auto& [timeline, thread, first, end] : batch.calls) {
      const std::size_t offset = all.size();
      all.resize(offset + end - first);
      for (CallIndex call = end; call-- > first;)
        all[offset + call - first] = predecessor_of(*timeline, *thread, call);
    }
    for (const Node join : batch.joins)
      all.push_back(
          graph_.original_of(graph_.inputs[graph_.extras[join - graph_.first_extra()].first_input]));
    return all;
  }

  CriticalPath path() const {
    CriticalPath all;
    for (Rank i = 0; i < work_.size(); ++i) {
      const Rank rank = graph_.block.first_rank + i;
      std::map<Key, Time> by_group;
      for (const auto& [key, times] : work_[i]) {
        const auto& [site, is_end] = key;
        if (times.is_entered)
          by_group[{is_end ? Site{} : groups_.site_of_path.at(site), is_end}] += times.before;
        const auto add = [&, &site = site, is_end = is_end](std::vector<StackTime>& to, Spending how,
                                                            Time time) {
          if (time > Time{})
            to.push_back(
                {rank, site.path, how, time, 0, is_end ? std::nullopt : std::optional(site.function)});
        };
        add(all.times, Spending::unsampled, times.before - times.asleep - times.recorder);
        add(all.times, Spending::asleep, times.asleep);
        add(all.times, Spending::local, times.transfers.local);
        add(all.times, Spending::network, times.transfers.network);
        add(all.times, Spending::file, times.transfers.file);
        add(all.stalls, Spending::local, times.stalled);
      }
      for (const auto& [key, time] : by_group) all.work.push_back({rank, key.first, key.second, time});
    }
    return all;
  }

 private:
  using Key = std::pair<Site, bool>;
  struct Times {
    Time before{}, asleep{}, recorder{};  // the others are parts of the first
    Transfers transfers;
    Time stalled{};
    bool is_entered = false;  // the path has the work before it, and not only its end
  };
  struct Recent {
    const Timeline* timeline;
    Key key;
    Times* times;
  };

  // From a call's Enter back to a call that waited. Returns what that waited for; nothing at the rank's
  // start, or at a cut.
  std::optional<Node> walk_rank(Timeline& timeline, CallIndex call) {
    const Time to = timeline.calls[call].enter;
    const bool is_marking = !timeline.critical_calls.empty();
    for (Times* times = &times_of(timeline, timeline.calls[call]);;) {
      const Thread& thread = timeline.thread_of(call);
      const Call& entered = timeline.calls[call];
      const Time start = timeline.work_start(thread, call);
      times->before += entered.enter - start;
      times->is_entered = true;
      times->recorder += timeline.recorder_before(entered, timeline.stall_of(call), entered.enter - start);
      if (entered.stalled) {
        const Stall stall = timeline.stall_of(call);
        times->before -= stall.gap_paused;
        times->recorder += stall.gap_recorder;
        times->asleep += std::min(stall.gap_asleep, entered.enter - start - stall.gap_paused);
        timeline.figures.critical -= stall.gap_paused;
      }
      if (is_marking) timeline.critical_calls[call].gap = true;
      call = call_before(timeline, thread, call);
      if (call == no_call) {
        credit(timeline, start, to);
        return std::nullopt;
      }
      times = &times_of(timeline, timeline.calls[call]);
      add_call(timeline, call, *times);
      if (is_marking) timeline.critical_calls[call].transfer = true;
      if (timeline.calls[call].cut) {
        credit(timeline, timeline.calls[call].ready, to);
        return std::nullopt;
      }
      if (const auto need = decisive_need(timeline, call)) {
        credit(timeline, timeline.calls[call].ready, to);
        return need;
      }
    }
  }

  // The one whose Leave began the work before `call`.
  static CallIndex call_before(const Timeline& timeline, const Thread& thread, CallIndex call) {
    if (const Handover* handover = timeline.handover_to(call)) return handover->after;
    return call == thread.first ? no_call : call - 1;
  }

  NodeRef predecessor_of(const Timeline& timeline, const Thread& thread, CallIndex call) {
    const CallIndex before = call_before(timeline, thread, call);
    if (before == no_call || timeline.calls[before].cut) return path_end;
    return graph_.original_of(decisive_need(timeline, before).value_or(graph_.enter_node(timeline, before)));
  }

  Times& times_of(const Timeline& timeline, const Call& call) {
    const Key key(call.site(), call.end_mark);
    Recent& recent = recent_[(timeline.rank() * 61 + call.path * 7 + call.function) % recent_.size()];
    if (recent.timeline != &timeline || recent.key != key)
      recent = {&timeline, key, &work_[graph_.index_of(timeline)][key]};
    return *recent.times;
  }

  static void add_call(const Timeline& timeline, CallIndex index, Times& times) {
    const Call& call = timeline.calls[index];
    const Time recorder = timeline.recorder_in(call, timeline.stall_of(index));
    (call.file      ? times.transfers.file
     : call.network ? times.transfers.network
                    : times.transfers.local) += call.transfer() - recorder;
    if (call.ready - call.enter < slow_transfer) return;
    const auto wait = std::ranges::lower_bound(timeline.progress_waits, index, {}, &ProgressWait::call);
    if (wait != timeline.progress_waits.end() && wait->call == index)
      times.stalled += scaled(call.ready - call.enter, wait->share);
  }

  void credit(Timeline& timeline, Time from, Time to) {
    timeline.figures.critical += to - from;
    // Most stretches are far shorter than the time between two samples, so the last position saves a search.
    const auto& samples = timeline.code_samples;
    std::size_t& next = sample_cursors_[graph_.index_of(timeline)];
    if ((next > 0 && samples[next - 1].time >= from) || (next < samples.size() && samples[next].time < from))
      next = std::ranges::lower_bound(samples, from, {}, &formats::otf2::CodeSample::time) - samples.begin();
    for (std::size_t i = next; i < samples.size() && samples[i].time < to; ++i)
      timeline.critical_samples[i] = true;
  }

  // None where the call did not wait, or for something beyond the end of a window.
  [[gnu::always_inline]] std::optional<Node> decisive_need(const Timeline& timeline, CallIndex call) {
    if (timeline.calls[call].ready <= timeline.calls[call].enter) return std::nullopt;
    const std::vector<Need>& needs = graph_.needs[graph_.index_of(timeline)];
    // On one thread the path mostly goes back a little, so the last position saves a search.
    constexpr std::size_t near = 64;
    std::size_t& end = cursors_[graph_.index_of(timeline)];
    if ((end < needs.size() && needs[end].call <= call) || (end > near && needs[end - near].call > call)) {
      end =
          std::ranges::upper_bound(needs, call, {}, [](const Need& need) -> CallIndex { return need.call; }) -
          needs.begin();
    }
    while (end > 0 && needs[end - 1].call > call) --end;
    for (std::size_t i = end; i > 0 && needs[i - 1].call == call; --i) {
      if (needs[i - 1].decisive != 0) return needs[i - 1].node;
    }
    return std::nullopt;
  }

  const Graph& graph_;
  const SiteGroups& groups_;
  std::vector<std::map<Key, Times>> work_;  // by timeline
  std::array<Recent, 256> recent_{};
  std::vector<std::size_t> cursors_, sample_cursors_;
};

NodeRef last_end_mark(const Graph& graph) {
  const auto later = [](const Moment& a, const Moment& b) { return b.time > a.time ? b : a; };
  Moment last{.time = Time::min()};
  for (const Timeline& timeline : graph.block.timelines) {
    for (const Thread& thread : timeline.threads) last = later(last, graph.moment(timeline, thread.end - 1));
  }
  return all_reduce(graph.block.exchange, last, later).ref;
}

// Worker 0 follows the paths from the batons, and tells each worker where they come to its ranks.
void follow_in_batches(const Graph& graph, PathWalker& walker, std::span<const Node> batons) {
  Exchange& exchange = graph.block.exchange;
  std::vector<NodeRef> own;
  for (const Node baton : batons) {
    walker.walk_from(baton);
    own.push_back({exchange.self(), baton});
  }
  std::multimap<std::uint64_t, NodeRef> heads;
  for (const NodeRef head : gather(exchange, std::move(own))) heads.emplace(head.key(), head);
  const std::vector<Time> borders = batch_borders(graph);
  for (std::size_t i = borders.size() - 1; i > 0; --i) {
    const Batch batch = batch_between(graph, borders[i - 1], borders[i]);
    const BatchIndex index(exchange, batch);
    const std::vector<NodeRef> predecessors = gather(exchange, walker.predecessors_in(batch));
    Outbox<Node> entries(exchange.workers());
    for (const NodeRange& range : index.ranges()) {
      for (auto next = heads.lower_bound(range.first.key());
           next != heads.end() && next->first < range.first.key() + range.count; next = heads.erase(next)) {
        NodeRef head = next->second;
        while (const auto record = index.find(head)) {
          const Worker from = std::exchange(head, predecessors[*record]).worker;
          if (head.worker != from && head.worker != path_end.worker)
            entries[head.worker].push_back(head.node);
        }
        if (head.worker != path_end.worker) heads.emplace(head.key(), head);
      }
    }
    for (const Node entry : deliver(exchange, std::move(entries))) walker.walk_from(entry);
  }
  if (!heads.empty()) throw std::logic_error("the critical path goes forward; please report this trace");
}

}  // namespace

CriticalPath follow_critical_path(const Graph& graph, const SiteGroups& groups, bool marks_calls) {
  Exchange& exchange = graph.block.exchange;
  PathWalker walker(graph, groups, marks_calls);
  std::vector<Node> batons;
  for (const Graph::Cut& cut : graph.cuts) batons.push_back(cut.all_entered);
  if (const NodeRef last = last_end_mark(graph); last.worker == exchange.self()) batons.push_back(last.node);
  std::uint64_t rounds_left = graph.needs_batches ? 0 : rounds_worth_batches(graph);
  do {
    if (rounds_left-- == 0) {
      graph.needs_batches = true;
      follow_in_batches(graph, walker, batons);
      break;
    }
    Outbox<Node> passed(exchange.workers());
    for (; !batons.empty(); batons.pop_back()) {
      if (const auto next = walker.walk_from(batons.back())) passed[next->worker].push_back(next->node);
    }
    batons = deliver(exchange, std::move(passed));
  } while (all_reduce(exchange, batons.size(), std::plus()) > 0);
  return walker.path();
}

}  // namespace mpiwhy
