#pragma once

// Messages between two ranks with the same communicator and tag arrive in order. So each rank sorts its ends,
// and pairs them with its peer's by walking both lists.

#include <utility>

#include "analyzer/matching/graph.hpp"

namespace mpiwhy {

// A message end as its partner sees it.
struct Party {
  bool exists = false;
  Moment begin, end;
  Time leave{}, queued{};
};

using Ends = std::vector<MessageEnd> Timeline::*;
using Channel = std::pair<std::uint32_t, std::uint32_t>;

inline Channel channel_of(const MessageEnd& end) {
  return {static_cast<std::uint32_t>(end.communicator), end.tag};
}
inline std::pair<Rank, Channel> peer_and_channel(const MessageEnd& end) {
  return {end.peer, channel_of(end)};
}

inline Party party_of(const Graph& graph, const Timeline& timeline, const MessageEnd& end) {
  Party party{true, graph.moment(timeline, end.begin), graph.moment(timeline, end.end)};
  if (party.end.exists()) {
    party.leave = timeline.calls[end.end].leave;
    party.queued = timeline.stall_of(end.end).queued;
  }
  return party;
}

// By peer, channel and time.
void sort_by_channel(const Timeline& timeline, std::vector<MessageEnd>& ends);

// std::ranges::equal_range, whose result clang 14 cannot compile with GCC 12's library.
template <typename Value, typename Key>
std::span<const MessageEnd> all_with(std::span<const MessageEnd> sorted, const Value& value, const Key& key) {
  return {std::ranges::lower_bound(sorted, value, {}, key), std::ranges::upper_bound(sorted, value, {}, key)};
}

// Calls visit(end, partner) for all of `rank`'s ends with one peer of this worker. The partners are among
// that peer's `their_ends`.
template <typename Visit>
void pair_on_this_worker(const Graph& graph, Rank rank, std::span<const MessageEnd> own, Ends their_ends,
                         const Visit& visit) {
  const Timeline& other = graph.block.timeline_of(own.front().peer);
  const auto theirs = all_with(other.*their_ends, rank, &MessageEnd::peer);
  auto next = theirs.begin();
  for (const MessageEnd& end : own) {
    while (next != theirs.end() && channel_of(*next) < channel_of(end)) ++next;
    const bool found = next != theirs.end() && channel_of(*next) == channel_of(end);
    visit(end, found ? party_of(graph, other, *next++) : Party{});
  }
}

}  // namespace mpiwhy
