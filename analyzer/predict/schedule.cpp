#include "analyzer/predict/schedule.hpp"

#include <numeric>

namespace mpiwhy::predict {
namespace {

class ScheduleBuilder {
 public:
  ScheduleBuilder(Schedule& schedule, const Traffic& traffic, bool needs_progress)
      : schedule_(schedule),
        graph_(schedule.graph),
        needs_progress_(needs_progress),
        receives_(graph_.first_extra()) {
    for (const MatchedMessage& message : traffic.messages) {
      receives_[graph_.enter_node(timeline(message.to), message.receive_end)] = true;
      if (message.send_end == no_call || message.receive_begin == no_call) continue;
      const bool buffered =
          call(message.from, message.send_end).leave < call(message.to, message.receive_begin).enter;
      if (buffered) largest_buffered_ = std::max(largest_buffered_, message.bytes);
    }
  }

  void add(const MatchedMessage& matched) {
    const Time arrival = call(matched.to, matched.receive_end).leave;
    std::vector<Moment> gates{moment(matched.from, matched.send_begin)};
    if (!gates[0].precedes(arrival)) return;
    Message message{matched.from, matched.to, static_cast<double>(matched.bytes), is_rendezvous(matched)};
    message.send = gates[0].ref.node;
    message.receiver = await(matched.to, matched.receive_end);
    if (message.rendezvous) {
      const Time sent = call(matched.from, matched.send_end).leave;
      gates.push_back(moment(matched.to, matched.receive_begin));
      if (needs_progress_) {
        gates.push_back(next_progress(matched.to, matched.receive_begin, matched.receive_end));
        gates.push_back(next_progress(matched.from, matched.send_begin, matched.send_end));
      }
      const auto too_late = [&](const Moment& gate) { return !gate.precedes(std::min(sent, arrival)); };
      gates.erase(std::remove_if(gates.begin() + 1, gates.end(), too_late), gates.end());
      if (!too_late(gates[0])) message.sender = await(matched.from, matched.send_end);
      const Time start = std::max_element(gates.begin(), gates.end())->time;
      if (arrival > sent && arrival > start)
        message.buffered = message.bytes * seconds(arrival - sent) / seconds(arrival - start);
    }
    for (const Moment& gate : gates) open_at(gate.ref.node);
    schedule_.gates.push_back(gates.size());
    schedule_.messages.push_back(message);
  }

  void add(const MatchedCollective& matched) {
    const bool from_root = flows_from_root(matched.pattern);
    const bool to_root = flows_to_root(matched.pattern);
    Group group{matched.pattern, matched.root, matched.block_bytes};
    Moment last{.time = Time::min()};
    for (const auto& member : matched.members) {
      const Moment begin = moment(member.rank, member.begin);
      group.members.push_back(
          {member.rank, begin.ref.node, no_node, !from_root || member.rank == matched.root});
      if (group.members.back().gate) last = std::max(last, begin);
    }
    if (!last.exists()) return;
    std::uint32_t gates = 0;
    for (std::size_t i = 0; i < group.members.size(); ++i) {
      const auto& [rank, begin, end] = matched.members[i];
      const bool waits = to_root ? rank == matched.root : !from_root || rank != matched.root;
      if (waits && last.precedes(call(rank, end).leave)) group.members[i].end = await(rank, end);
      if (group.members[i].gate) {
        open_at(group.members[i].begin);
        ++gates;
      }
    }
    schedule_.gates.push_back(gates);
    schedule_.collectives.push_back(std::move(group));
  }

  void finish() {
    // Within one call, messages leave in the order of their ranks, whatever order they were matched in.
    std::ranges::sort(openings_);
    schedule_.first_opened.assign(schedule_.awaited.size() + 1, 0);
    for (const auto& [node, operation] : openings_) {
      ++schedule_.first_opened[node + 1];
      schedule_.opened.push_back(operation);
    }
    std::partial_sum(schedule_.first_opened.begin(), schedule_.first_opened.end(),
                     schedule_.first_opened.begin());
  }

 private:
  const Timeline& timeline(Rank rank) const { return graph_.block.timeline_of(rank); }
  const Call& call(Rank rank, CallIndex index) const { return timeline(rank).calls[index]; }
  Moment moment(Rank rank, CallIndex index) const { return graph_.moment(timeline(rank), index); }
  void open_at(Node node) { openings_.emplace_back(node, schedule_.gates.size()); }

  Node await(Rank rank, CallIndex index) {
    const Node node = graph_.enter_node(timeline(rank), index);
    ++schedule_.awaited[node];
    return node;
  }

  bool is_rendezvous(const MatchedMessage& message) const {
    if (message.send_end == no_call || message.receive_begin == no_call) return false;
    const Call& send = call(message.from, message.send_end);
    const Time posted = call(message.to, message.receive_begin).enter;
    // A call that also receives may have been waiting for that.
    const bool waited_for_post = !receives_[graph_.enter_node(timeline(message.from), message.send_end)] &&
                                 2 * (posted - send.enter) > send.leave - send.enter && posted < send.leave;
    return message.bytes > largest_buffered_ && (message.bytes > usual_eager_limit || waited_for_post);
  }

  // Without a network card that moves data by itself, a transfer goes on only while the rank waits in MPI.
  Moment next_progress(Rank rank, CallIndex begin, CallIndex end) const {
    constexpr CallIndex farthest = 256;
    CallIndex next = begin;
    while (next < end && next - begin < farthest && !call(rank, next).blocks) ++next;
    return moment(rank, next);
  }

  Schedule& schedule_;
  const Graph& graph_;
  bool needs_progress_;
  std::vector<bool> receives_;  // by node
  std::uint64_t largest_buffered_ = 0;
  std::vector<std::pair<Node, std::uint32_t>> openings_;
};

}  // namespace

Schedule::Schedule(const Study& study, bool needs_progress)
    : graph(study.graph()), awaited(graph.first_extra()) {
  const Traffic& traffic = study.traffic();
  ScheduleBuilder builder(*this, traffic, needs_progress);
  std::vector<MatchedMessage> in_order = traffic.messages;
  std::ranges::stable_sort(in_order, {}, &MatchedMessage::to);
  for (const MatchedMessage& message : in_order) builder.add(message);
  for (const MatchedCollective& collective : traffic.collectives) builder.add(collective);
  builder.finish();
}

}  // namespace mpiwhy::predict
