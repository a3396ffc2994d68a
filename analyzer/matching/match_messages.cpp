// What each pair of a send and a receive means: dependencies, waits, and evidence of the links.

#include <tbb/parallel_for.h>

#include <deque>
#include <mutex>
#include <utility>

#include "analyzer/matching/matching_rounds.hpp"
#include "analyzer/matching/passes.hpp"

namespace mpiwhy {
namespace {

// No MPI buffers a larger message without the receiver's help.
constexpr std::uint64_t surely_rendezvous = 256U << 10U;

// Calls visit(ends, network) for each peer's stretch of a rank's sorted ends.
template <typename Visit>
void for_each_peer(const Block& block, Rank rank, std::span<const MessageEnd> ends, const Visit& visit) {
  while (!ends.empty()) {
    const Rank peer = ends.front().peer;
    const auto own = all_with(ends, peer, &MessageEnd::peer);
    visit(own, block.crosses_hosts(rank, peer));
    ends = ends.subspan(own.size());
  }
}

struct LooseNeed {
  CallIndex call;
  Moment peer;
  bool needs_progress = false;  // the peer had begun the operation, and left it alone since
};

// Matches one rank's ends. It writes only `ready` in the rank's calls, which no other rank's matcher reads.
class RankMatcher {
 public:
  RankMatcher(Graph& graph, Timeline& timeline, Traffic& traffic)
      : graph_(graph),
        timeline_(timeline),
        traffic_(traffic),
        interference_(traffic.interference[graph.index_of(timeline)]) {}

  void match(const Portion& portion) {
    sites_ = &graph_.block.own_sites();
    next_remote_ = portion.remote_partners.data();
    for_each_pair<&RankMatcher::on_receive>(portion.receives, &Timeline::sends);
    for_each_pair<&RankMatcher::on_send>(portion.sends, &Timeline::receives);
    if (!portion.is_last) return;
    // Last, so that the standard waits above are whole.
    for (const auto& [call, peer, needs_progress] : releases_) {
      const Call& waiting = timeline_.calls[call];
      const Time ready = waiting.ready;
      graph_.depend_loosely(timeline_, call, peer);
      if (needs_progress && waiting.ready - ready >= slow_transfer)
        timeline_.progress_waits.push_back(
            {call, static_cast<float>(part_of(waiting.ready - ready, waiting.ready - waiting.enter))});
    }
    std::ranges::stable_sort(timeline_.progress_waits, {}, &ProgressWait::call);
  }

  Traffic found;
  std::vector<CallIndex> unexplained;

 private:
  template <void (RankMatcher::*on_pair)(const MessageEnd&, const Party*, bool)>
  void for_each_pair(std::span<const MessageEnd> ends, Ends their_ends) {
    for_each_peer(graph_.block, timeline_.rank(), ends, [&](std::span<const MessageEnd> own, bool network) {
      const Rank peer = own.front().peer;
      const auto visit = [&](const MessageEnd& end, const Party& partner) {
        (this->*on_pair)(end, partner.exists ? &partner : nullptr, network);
      };
      if (graph_.block.holds(peer)) {
        pair_on_this_worker(graph_, timeline_.rank(), own, their_ends, visit);
      } else {
        for (const MessageEnd& end : own) visit(end, peer == no_rank ? Party{} : *next_remote_++);
      }
    });
  }

  void count(Rank from, Rank to, const MessageEnd& end, bool network) {
    const CallIndex call = end.begin != no_call ? end.begin : end.end;
    const std::uint64_t messages = call == no_call ? 1 : graph_.block.count_at(timeline_.calls[call].enter);
    const std::uint64_t bytes = messages * end.bytes;
    SizeClass& size = found.totals.class_of(end.bytes, network);
    size.count += messages;
    size.bytes += bytes;
    if (from == no_rank || to == no_rank) return;
    if (found.edges.empty() || found.edges.back().from != from || found.edges.back().to != to) {
      found.edges.push_back({from, to});
    }
    found.edges.back().count += messages;
    found.edges.back().bytes += bytes;
  }

  void note_unmatched(const MessageEnd& end, std::uint64_t& counter) {
    // At a window's edge the partner is merely outside.
    if (!graph_.block.windows && (end.begin != no_call || !graph_.block.clipped_at)) ++counter;
    if (end.end != no_call) unexplained.push_back(end.end);
  }

  // Returns by how much the call's wait grew.
  Time add_wait(CallIndex call, const Moment& peer, Time Waits::*kind) {
    const Time longer = graph_.depend(timeline_, call, peer.ref, peer.time);
    if (longer == Time{}) return longer;
    timeline_.figures.waits.*kind += longer;
    (*sites_)[timeline_.calls[call].site()].waits.*kind += longer;
    return longer;
  }

  void note_interference(const MessageEnd& end, const Party& peer) {
    const Call& call = timeline_.calls[end.end];
    if (peer.queued == Time{} && !call.stalled) return;
    const bool overlaps = peer.end.time < call.leave && peer.leave > call.enter;
    interference_.push_back({end.end, overlaps ? peer.queued : Time{}, end.bytes});
  }

  // The peer's completing call is where it lets a rendezvous go on.
  void note_release(const MessageEnd& end, const Party& peer) {
    const Call& call = timeline_.calls[end.end];
    if (!peer.end.exists() || peer.end.call == peer.begin.call || peer.end.time <= call.ready) return;
    const bool was_released = was_released_by(peer.end, call.ready, call.leave);
    if (was_released || (end.bytes >= surely_rendezvous && peer.end.precedes(call.leave)))
      releases_.push_back({end.end, peer.end, was_released && peer.begin.time < peer.end.time});
  }

  void on_receive(const MessageEnd& end, const Party* sender, bool network) {
    if (sender == nullptr) {
      count(end.peer, timeline_.rank(), end, network);
      return note_unmatched(end, timeline_.figures.quality.unmatched_receives);
    }
    if (end.end == no_call || !sender->begin.exists()) return;
    const Call& call = timeline_.calls[end.end];
    if (sender->begin.time > call.leave) {
      ++timeline_.figures.quality.early_arrivals;
      unexplained.push_back(end.end);
      return note_flight(end, *sender, network);
    }
    if (sender->begin.precedes(call.leave)) add_wait(end.end, sender->begin, &Waits::late_sender);
    if (end.bytes >= bulk_bytes)
      note_release(end, *sender);
    else if (call.transfer() >= slow_transfer)
      timeline_.slow_transfers.push_back({end.end, end.peer});
    note_interference(end, *sender);
    note_flight(end, *sender, network);
  }

  // The rank's wait for a CPU from `start` to the end of `call`, roughly: over its last few stalls.
  Time queued_since(Time start, CallIndex call) const {
    constexpr int most_stalls = 8;
    Time queued{};
    auto next = std::ranges::upper_bound(timeline_.stalls, call, {}, &Stall::call);
    for (int i = 0; i < most_stalls && next != timeline_.stalls.begin(); ++i) {
      const Stall& stall = *--next;
      if (timeline_.calls[stall.call].leave <= start) break;
      queued += stall.queued + stall.gap_queued;
    }
    return queued;
  }

  void note_flight(const MessageEnd& end, const Party& sender, bool network) {
    const Call& call = timeline_.calls[end.end];
    Time start = sender.begin.time;
    if (call.enter <= start && start <= call.leave) {
      SizeClass& size = found.totals.class_of(end.bytes, network);
      const std::uint64_t messages = graph_.block.count_at(start);
      size.timed += messages;
      size.flight += (call.leave - start) * static_cast<Time::rep>(messages);
    }
    const bool sender_waited = end.bytes > links::largest_eager_block &&
                               sender.begin.call == sender.end.call && sender.leave > call.enter;
    if ((end.bytes >= surely_rendezvous || sender_waited) && end.begin != no_call)
      start = std::max(start, timeline_.calls[end.begin].enter);
    if ((network ? traffic_.network : traffic_.local).slice_at(start, call.leave) == nullptr) return;
    const RankFigures& rank = timeline_.figures;
    const bool disturbed =
        links::disturbs(sender.queued + queued_since(start, end.end), std::chrono::abs(call.leave - start));
    // Within a host no wire works on while a rank lacks a CPU, and a call's end may be another host's doing.
    if (!network && (disturbed || call.network ||
                     is_contended(rank.scheduling.queued, rank.finalize_enter - rank.init_leave)))
      return;
    (network ? found.network : found.local)
        .flights.push_back({.receiver = rank.rank,
                            .call = end.end,
                            .start = start,
                            .sender = end.peer,
                            .end = call.leave,
                            .entered = call.enter,
                            .bytes = end.bytes,
                            .disturbed = disturbed});
  }

  // A buffered send blocks once the buffers are full, until the receiver takes an earlier message.
  void note_full_buffers(const MessageEnd& end, const Party& receiver) {
    const Call& call = timeline_.calls[end.end];
    if (std::exchange(backlog_channel_, peer_and_channel(end)) != peer_and_channel(end)) backlog_.clear();
    Moment last_taken;
    for (; !backlog_.empty() && backlog_.front().precedes(call.leave); backlog_.pop_front())
      last_taken = backlog_.front();
    if (was_released_by(last_taken, call.ready, call.leave)) releases_.push_back({end.end, last_taken});
    if (receiver.end.exists() && receiver.end.time > call.leave) backlog_.push_back(receiver.end);
  }

  void on_send(const MessageEnd& end, const Party* receiver, bool network) {
    count(timeline_.rank(), end.peer, end, network);
    if (receiver == nullptr) return note_unmatched(end, timeline_.figures.quality.unmatched_sends);
    const Time waited =
        end.end == no_call || !receiver->begin.exists() ? Time{} : on_completed_send(end, *receiver);
    if (graph_.transfers) keep_message(graph_, timeline_, end, *receiver, waited);
  }

  // Returns its wait for a late receiver.
  Time on_completed_send(const MessageEnd& end, const Party& receiver) {
    const Call& call = timeline_.calls[end.end];
    // A send that ended before its receive began was buffered. One that began after it may have been, too.
    const bool overlapped = receiver.begin.time > call.enter || end.bytes >= surely_rendezvous;
    const Time waited = overlapped && receiver.begin.precedes(call.leave)
                            ? add_wait(end.end, receiver.begin, &Waits::late_receiver)
                            : Time{};
    note_release(end, receiver);
    note_full_buffers(end, receiver);
    note_interference(end, receiver);
    return waited;
  }

  Graph& graph_;
  Timeline& timeline_;
  SiteTable* sites_ = nullptr;
  const Party* next_remote_ = nullptr;
  const Traffic& traffic_;
  std::vector<Interference>& interference_;
  std::vector<LooseNeed> releases_;
  std::deque<Moment> backlog_;  // the receives of the channel's earlier messages that are still to come
  std::pair<Rank, Channel> backlog_channel_;
};

void prepare_ends(Timeline& timeline) {
  for (const Ends ends : {&Timeline::sends, &Timeline::receives}) {
    for (const MessageEnd& end : timeline.*ends) {
      if (end.bytes < bulk_bytes) continue;
      if (end.begin != no_call) timeline.calls[end.begin].bulk = true;
      if (end.end != no_call) timeline.calls[end.end].bulk = true;
    }
    sort_by_channel(timeline, timeline.*ends);
  }
}

template <typename Item>
void append(std::vector<Item>& to, const std::vector<Item>& items) {
  to.insert(to.end(), items.begin(), items.end());
}

}  // namespace

void match_messages(Graph& graph, Traffic& traffic) {
  Block& block = graph.block;
  traffic.interference.resize(block.timelines.size());
  block.for_each_rank([](Timeline& timeline, SiteTable&) { prepare_ends(timeline); });

  std::mutex traffic_mutex;
  std::vector<std::vector<CallIndex>> unexplained(block.timelines.size());
  std::vector<std::unique_ptr<RankMatcher>> matchers(block.timelines.size());  // of the ranks under way
  const auto match = [&](const Portion& portion) {
    const std::size_t index = graph.index_of(*portion.timeline);
    if (!matchers[index]) matchers[index] = std::make_unique<RankMatcher>(graph, *portion.timeline, traffic);
    matchers[index]->match(portion);
    if (!portion.is_last) return;
    const auto matcher = std::move(matchers[index]);
    unexplained[index] = std::move(matcher->unexplained);
    const std::scoped_lock lock(traffic_mutex);
    traffic.totals += matcher->found.totals;
    append(traffic.edges, matcher->found.edges);
    append(traffic.local.flights, matcher->found.local.flights);
    append(traffic.network.flights, matcher->found.network.flights);
  };
  MatchingRounds rounds(graph);
  for (std::vector<Portion> portions; rounds.next(portions);)
    tbb::parallel_for(std::size_t{0}, portions.size(), [&](std::size_t i) { match(portions[i]); });
  // Only now: the flags share their bytes with one that other ranks' matchers were reading.
  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    for (const CallIndex call : unexplained[graph.index_of(timeline)])
      timeline.calls[call].unexplained = true;
  });
}

}  // namespace mpiwhy
