#include "analyzer/matching/message_partners.hpp"

#include <numeric>

namespace mpiwhy {
namespace {

// A rank mostly has a few channels, and then one pass deals its ends out to them. False if it has many.
bool deal_out_by_channel(std::vector<MessageEnd>& ends) {
  constexpr std::size_t most_channels = 128;
  std::vector<std::pair<Rank, Channel>> channels;
  std::vector<std::size_t> places;
  const auto index_of = [&](const MessageEnd& end) -> std::size_t {
    return std::ranges::lower_bound(channels, peer_and_channel(end)) - channels.begin();
  };
  for (const MessageEnd& end : ends) {
    const std::size_t index = index_of(end);
    if (index == channels.size() || channels[index] != peer_and_channel(end)) {
      if (channels.size() == most_channels) return false;
      channels.insert(channels.begin() + static_cast<std::ptrdiff_t>(index), peer_and_channel(end));
      places.insert(places.begin() + static_cast<std::ptrdiff_t>(index), 0);
    }
    ++places[index];
  }
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
  for (const MessageEnd& end : std::vector(ends)) ends[places[index_of(end)]++] = end;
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
