#include "analyzer/replay/passes.hpp"

#include <map>

namespace mpiwhy {
namespace {

class PathWalker {
 public:
  PathWalker(const Graph& graph, const std::function<void(Rank, Time, Time)>& on_stretch)
      : graph_(graph), on_stretch_(on_stretch), work_(graph.needs.size()) {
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
  // start.
  std::optional<Node> walk_rank(Timeline& timeline, CallIndex call) {
    const Time to = timeline.calls[call].enter;
    for (;;) {
      const Thread& thread = timeline.thread_of(call);
      const Call& entered = timeline.calls[call];
      const Time start = timeline.work_start(thread, call);
      work_before(timeline, entered) += entered.enter - start;
      const Handover* handover = timeline.handover_to(call);
      if (handover == nullptr && call == thread.first) {
        credit(timeline, start, to);
        return std::nullopt;
      }
      call = handover == nullptr ? call - 1 : handover->after;
      if (timeline.calls[call].ready > timeline.calls[call].enter) {
        credit(timeline, timeline.calls[call].ready, to);
        return decisive_need(timeline, call);
      }
    }
  }

  Time& work_before(const Timeline& timeline, const Call& call) {
    const Key key(call.site(), call.end_mark);
    Recent& recent = recent_[(timeline.rank() * 61 + call.path * 7 + call.function) % recent_.size()];
    if (recent.timeline != &timeline || recent.key != key) {
      const Site site{call.function, graph_.block.job.paths.innermost(call.path)};
      recent = {&timeline, key, &work_[graph_.index_of(timeline)][{site, call.end_mark}]};
    }
    return *recent.time;
  }

  void credit(Timeline& timeline, Time from, Time to) {
    timeline.figures.critical += to - from;
    if (on_stretch_) on_stretch_(timeline.rank(), from, to);
  }

  Node decisive_need(const Timeline& timeline, CallIndex call) {
    const std::vector<Need>& needs = graph_.needs[graph_.index_of(timeline)];
    // On one thread the path only goes back, so the last position saves a search.
    std::size_t& end = cursors_[graph_.index_of(timeline)];
    if (timeline.threads.size() > 1) {
      end =
          std::ranges::upper_bound(needs, call, {}, [](const Need& need) -> CallIndex { return need.call; }) -
          needs.begin();
    }
    while (needs[end - 1].call > call || needs[end - 1].decisive == 0) --end;
    return needs[end - 1].node;
  }

  const Graph& graph_;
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

std::vector<CriticalWork> follow_critical_path(const Graph& graph,
                                               const std::function<void(Rank, Time, Time)>& on_stretch) {
  Exchange& exchange = graph.block.exchange;
  PathWalker walker(graph, on_stretch);
  for (std::vector baton{last_end_mark(graph)}; !baton.empty();) {
    std::vector<NodeRef> passed;
    if (baton[0].worker == exchange.self()) {
      if (const auto next = walker.walk_from(baton[0].node)) passed.push_back(*next);
    }
    baton = all_gather(exchange, passed);
  }
  return walker.work();
}

}  // namespace mpiwhy
