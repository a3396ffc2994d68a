#include "analyzer/profile/passes.hpp"

#include <map>

namespace mpiwhy {
namespace {

class PathWalker {
 public:
  PathWalker(const Graph& graph, const SiteGroups& groups,
             const std::function<void(Rank, Time, Time)>& on_stretch)
      : graph_(graph), groups_(groups), on_stretch_(on_stretch), work_(graph.needs.size()) {
    for (const auto& needs : graph.needs) cursors_.push_back(needs.size());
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

  std::vector<CriticalWork> work() const {
    std::vector<CriticalWork> all;
    for (Rank i = 0; i < work_.size(); ++i) {
      for (const auto& [key, time] : work_[i])
        all.push_back({graph_.block.first_rank + i, key.first, key.second, time});
    }
    return all;
  }

 private:
  using Key = std::pair<Site, bool>;
  struct Recent {
    const Timeline* timeline;
    Key key;
    Time* time;
  };

  // From a call's Enter back to a call that waited. Returns what that waited for; nothing at the rank's
  // start, or at a cut.
  std::optional<Node> walk_rank(Timeline& timeline, CallIndex call) {
    const Time to = timeline.calls[call].enter;
    for (;;) {
      const Thread& thread = timeline.thread_of(call);
      const Call& entered = timeline.calls[call];
      const Time start = timeline.work_start(thread, call);
      const Time paused = timeline.pauses.empty() ? Time{} : timeline.stall_of(call).gap_paused;
      work_before(timeline, entered) += entered.enter - start - paused;
      timeline.figures.critical -= paused;
      const Handover* handover = timeline.handover_to(call);
      if (handover == nullptr && call == thread.first) {
        credit(timeline, start, to);
        return std::nullopt;
      }
      call = handover == nullptr ? call - 1 : handover->after;
      if (timeline.calls[call].cut) {
        credit(timeline, timeline.calls[call].ready, to);
        return std::nullopt;
      }
      if (timeline.calls[call].ready <= timeline.calls[call].enter) continue;
      if (const auto need = decisive_need(timeline, call)) {
        credit(timeline, timeline.calls[call].ready, to);
        return need;
      }
    }
  }

  Time& work_before(const Timeline& timeline, const Call& call) {
    const Key key(call.site(), call.end_mark);
    Recent& recent = recent_[(timeline.rank() * 61 + call.path * 7 + call.function) % recent_.size()];
    if (recent.timeline != &timeline || recent.key != key) {
      const Site site = call.end_mark ? Site{} : groups_.site_of_path.at(call.site());
      recent = {&timeline, key, &work_[graph_.index_of(timeline)][{site, call.end_mark}]};
    }
    return *recent.time;
  }

  void credit(Timeline& timeline, Time from, Time to) {
    timeline.figures.critical += to - from;
    if (on_stretch_) on_stretch_(timeline.rank(), from, to);
  }

  // None where the call waited for something beyond the end of a window.
  std::optional<Node> decisive_need(const Timeline& timeline, CallIndex call) {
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
  const std::function<void(Rank, Time, Time)>& on_stretch_;
  std::vector<std::map<Key, Time>> work_;  // by timeline
  std::array<Recent, 256> recent_{};
  std::vector<std::size_t> cursors_;
};

NodeRef last_end_mark(const Graph& graph) {
  const auto later = [](const Moment& a, const Moment& b) { return b.time > a.time ? b : a; };
  Moment last{.time = Time::min()};
  for (const Timeline& timeline : graph.block.timelines) {
    for (const Thread& thread : timeline.threads) last = later(last, graph.moment(timeline, thread.end - 1));
  }
  return all_reduce(graph.block.exchange, last, later).ref;
}

}  // namespace

std::vector<CriticalWork> follow_critical_path(const Graph& graph, const SiteGroups& groups,
                                               const std::function<void(Rank, Time, Time)>& on_stretch) {
  Exchange& exchange = graph.block.exchange;
  PathWalker walker(graph, groups, on_stretch);
  std::vector<Node> batons;
  for (const Graph::Cut& cut : graph.cuts) batons.push_back(cut.all_entered);
  if (const NodeRef last = last_end_mark(graph); last.worker == exchange.self()) batons.push_back(last.node);
  do {
    Outbox<Node> passed(exchange.workers());
    for (; !batons.empty(); batons.pop_back()) {
      if (const auto next = walker.walk_from(batons.back())) passed[next->worker].push_back(next->node);
    }
    batons = deliver(exchange, std::move(passed));
  } while (all_reduce(exchange, batons.size(), std::plus()) > 0);
  return walker.work();
}

}  // namespace mpiwhy
