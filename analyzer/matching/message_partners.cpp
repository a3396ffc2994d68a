#include "analyzer/matching/message_partners.hpp"

#include <array>

namespace mpiwhy {
namespace {

// A rank mostly has a few channels, and then one pass deals its ends out to them. False if it has many.
bool deal_out_by_channel(std::vector<MessageEnd>& ends) {
  constexpr std::size_t most_channels = 128;
  struct Pile {
    std::pair<Rank, Channel> channel;
    std::size_t index = 0, size = 0;
  };
  std::vector<Pile> piles;
  std::array<std::uint8_t, 256> hashed{};  // a pile's index plus one; at most half full
  std::vector<std::uint8_t> pile_of_end(ends.size());
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const auto channel = peer_and_channel(ends[i]);
    std::uint8_t slot =
        (channel.first * 0x9e3779b1U + (channel.second.first * 61 + channel.second.second) * 0x85ebca6bU) >>
        24U;
    while (hashed[slot] != 0 && piles[hashed[slot] - 1].channel != channel) ++slot;
    if (hashed[slot] == 0) {
      if (piles.size() == most_channels) return false;
      piles.push_back({channel, piles.size()});
      hashed[slot] = piles.size();
    }
    ++piles[pile_of_end[i] = hashed[slot] - 1].size;
  }
  std::ranges::sort(piles, {}, &Pile::channel);
  std::array<std::size_t, most_channels> places{};
  for (std::size_t place = 0; const Pile& pile : piles)
    places[pile.index] = std::exchange(place, place + pile.size);
  const std::vector<MessageEnd> unsorted = ends;
  for (std::size_t i = 0; i < ends.size(); ++i) ends[places[pile_of_end[i]]++] = unsorted[i];
  return true;
}

}  // namespace

void sort_by_channel(const Timeline& timeline, std::vector<MessageEnd>& ends) {
  if (timeline.threads.size() > 1) {
    std::ranges::stable_sort(ends, {}, [&](const MessageEnd& end) {
      return end.begin == no_call ? Time::max() : timeline.calls[end.begin].enter;
    });
  }
  const auto key = [](const MessageEnd& end) { return peer_and_channel(end); };
  if (!std::ranges::is_sorted(ends, {}, key) && !deal_out_by_channel(ends))
    std::ranges::stable_sort(ends, {}, key);
}

}  // namespace mpiwhy
