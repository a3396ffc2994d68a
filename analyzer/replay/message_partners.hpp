#pragma once

// Messages between two ranks with the same communicator and tag arrive in order. So each rank sorts its ends,
// and pairs them with its peer's by walking both lists. Ends whose peer is on another worker are sent there.

#include <utility>

#include "analyzer/replay/graph.hpp"

namespace mpiwhy {

// A message end as its partner sees it.
struct Party {
  Rank peer = 0, rank = 0;
  std::uint32_t communicator = 0, tag = 0;
  std::uint64_t bytes = 0;
  Moment begin, end;
  Time leave{}, queued{};
};

template <typename End>
std::pair<std::uint32_t, std::uint32_t> channel_of(const End& end) {
  return {static_cast<std::uint32_t>(end.communicator), end.tag};
}

inline Party party_of(const Graph& graph, const Timeline& timeline, const MessageEnd& end) {
  Party party{end.peer,
              timeline.rank(),
              static_cast<std::uint32_t>(end.communicator),
              end.tag,
              end.bytes,
              graph.moment(timeline, end.begin),
              graph.moment(timeline, end.end)};
  if (party.end.exists()) {
    party.leave = timeline.calls[end.end].leave;
    party.queued = timeline.stall_of(end.end).queued;
  }
  return party;
}

inline void sort_by_channel(const Timeline& timeline, std::vector<MessageEnd>& ends) {
  if (timeline.threads.size() > 1) {
    std::ranges::stable_sort(ends, {}, [&](const MessageEnd& end) {
      return end.begin == no_call ? Time::max() : timeline.calls[end.begin].enter;
    });
  }
  const auto key = [](const MessageEnd& end) { return std::pair(end.peer, channel_of(end)); };
  if (!std::ranges::is_sorted(ends, {}, key)) std::ranges::stable_sort(ends, {}, key);
}

// std::ranges::equal_range, whose result clang 14 cannot compile with GCC 12's library.
template <typename Item, typename Value, typename Key>
std::span<const Item> all_with(const std::vector<Item>& sorted, const Value& value, const Key& key) {
  return {std::ranges::lower_bound(sorted, value, {}, key), std::ranges::upper_bound(sorted, value, {}, key)};
}

using Ends = std::vector<MessageEnd> Timeline::*;

// All ranks' sends, or all their receives, as far as this worker's ranks are their peers.
class Partners {
 public:
  Partners(const Graph& graph, Ends ends) : graph_(graph), ends_(ends) {
    Block& block = graph.block;
    if (block.exchange.workers() == 1) return;
    Outbox<Party> outbox(block.exchange.workers());
    for (const Timeline& timeline : block.timelines) {
      for (const MessageEnd& end : timeline.*ends) {
        if (end.peer == no_rank || block.holds(end.peer)) continue;
        outbox[block.blocks.owner_of(end.peer)].push_back(party_of(graph, timeline, end));
      }
    }
    remote_ = deliver(block.exchange, std::move(outbox));
    std::ranges::stable_sort(remote_, {}, &Party::peer);
  }

  // Calls visit(end, partner) for each of `own`, which share a peer. The partner is null if there is none.
  template <typename Visit>
  void pair_with(Rank rank, std::span<const MessageEnd> own, const Visit& visit) const {
    const Rank peer = own.front().peer;
    if (graph_.block.holds(peer)) {
      const Timeline& other = graph_.block.timeline_of(peer);
      const auto theirs = all_with(other.*ends_, rank, &MessageEnd::peer);
      walk(
          own, theirs, [&](const MessageEnd& end) { return party_of(graph_, other, end); }, visit);
    } else {
      const auto key = [](const Party& party) { return std::pair(party.peer, party.rank); };
      walk(own, all_with(remote_, std::pair(rank, peer), key), std::identity(), visit);
    }
  }

 private:
  template <typename Theirs, typename View, typename Visit>
  static void walk(std::span<const MessageEnd> own, const Theirs& theirs, const View& view,
                   const Visit& visit) {
    auto next = theirs.begin();
    for (const MessageEnd& end : own) {
      while (next != theirs.end() && channel_of(*next) < channel_of(end)) ++next;
      if (next == theirs.end() || channel_of(*next) != channel_of(end)) {
        visit(end, nullptr);
      } else {
        const Party& party = view(*next++);
        visit(end, &party);
      }
    }
  }

  const Graph& graph_;
  Ends ends_;
  std::vector<Party> remote_;
};

}  // namespace mpiwhy
