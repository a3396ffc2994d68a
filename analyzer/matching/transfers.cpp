#include "analyzer/matching/message_partners.hpp"

namespace mpiwhy {
namespace {

// Without a network card that moves data by itself, a transfer goes on only while the rank waits in MPI.
Moment next_progress(const Graph& graph, const Timeline& timeline, CallIndex begin, CallIndex end) {
  constexpr CallIndex farthest = 256;  // keeps a flood of posted requests linear
  CallIndex next = begin;
  while (next < end && next - begin < farthest && !timeline.calls[next].blocks) ++next;
  return graph.moment(timeline, next);
}

}  // namespace

void keep_message(Graph& graph, const Timeline& timeline, const MessageEnd& send, const Party& receiver,
                  Time waited) {
  const Moment start = graph.moment(timeline, send.begin);
  if (!graph.transfers || !start.exists() || !receiver.end.exists() || !start.precedes(receiver.leave))
    return;
  MessageTransfer& message = graph.transfers->messages[graph.index_of(timeline)].emplace_back(
      MessageTransfer{.from = timeline.rank(),
                      .to = send.peer,
                      .bytes = send.bytes,
                      .send = start.ref.node,
                      .receiver = receiver.end.ref.node});
  if (send.end == no_call || !receiver.begin.exists()) return;

  const Call& sending = timeline.calls[send.end];
  Time flight_start = start.time;
  const auto if_in_time = [&](const Moment& moment) {
    if (!moment.precedes(std::min(sending.leave, receiver.leave))) return no_node;
    flight_start = std::max(flight_start, moment.time);
    return moment.ref.node;
  };
  if (if_in_time(start) != no_node) message.sender = graph.enter_node(timeline, send.end);
  message.posted = if_in_time(receiver.begin);
  message.progress = {if_in_time(next_progress(graph, timeline, send.begin, send.end)),
                      if_in_time(next_progress(graph, graph.block.timeline_of(send.peer), receiver.begin.call,
                                               receiver.end.call))};
  message.sent_before_posted = sending.leave < receiver.begin.time;
  message.waited_for_posting = waited > (sending.leave - sending.enter) / 2;
  message.share_left_when_sent =
      std::max(part_of(receiver.leave - sending.leave, receiver.leave - flight_start), 0.0);
}

}  // namespace mpiwhy
