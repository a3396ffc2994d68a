#include "analyzer/views/export/arrows.hpp"

#include <algorithm>

namespace mpiwhy::exporting {

void ArrowFinder::add(Rank rank, std::vector<MessageEnd>& ends) {
  std::ranges::stable_sort(ends, {}, &MessageEnd::posted);
  std::map<std::pair<Channel, bool>, std::uint64_t> counts;
  for (const MessageEnd& end : ends) {
    const Rank peer = end.envelope.peer;
    if (end.is_cancelled || !std::ranges::binary_search(selection_.ranks, peer)) continue;
    const Channel channel = {end.is_send ? rank : peer, end.is_send ? peer : rank, end.envelope.communicator,
                             end.envelope.tag};
    const std::uint64_t number = counts[{channel, end.is_send}]++;
    if (end.is_selected)
      waiting_for_[std::max(rank, peer)].push_back(
          {channel, number, end.is_send, {rank, end.thread, end.drawn_at}});
  }
  std::vector<Numbered>& due = waiting_for_[rank];
  std::ranges::sort(due, {},
                    [](const Numbered& end) { return std::tuple(end.channel, end.number, !end.is_send); });
  for (std::size_t i = 1; i < due.size(); ++i) {
    if (due[i - 1].channel == due[i].channel && due[i - 1].number == due[i].number)
      handler_(due[i - 1].end, due[i].end);
  }
  waiting_for_.erase(rank);
}

}  // namespace mpiwhy::exporting
