#include "analyzer/matching/matching_rounds.hpp"

#include <numeric>

namespace mpiwhy {

MatchingRounds::MatchingRounds(const Graph& graph) : graph_(graph) {
  constexpr std::size_t most_rounds = 128;
  constexpr std::size_t worth_a_round = 256;
  std::size_t ends = 0;
  for (const Timeline& timeline : graph.block.timelines)
    ends += timeline.sends.size() + timeline.receives.size();
  partners_per_round_ = std::max(ends / most_rounds, worth_a_round);
}

bool MatchingRounds::next(std::vector<Portion>& portions) {
  Block& block = graph_.block;
  if (all_reduce(block.exchange, block.timelines.size() - timeline_, std::plus()) == 0) return false;
  portions.clear();
  queries_.clear();
  for (room_ = partners_per_round_; room_ > 0 && timeline_ < block.timelines.size();) {
    Timeline& timeline = block.timelines[timeline_];
    Portion& portion = portions.emplace_back(Portion{&timeline});
    portion.receives = take(timeline, &Timeline::receives, receives_taken_);
    portion.sends = take(timeline, &Timeline::sends, sends_taken_);
    portion.is_last = receives_taken_ == timeline.receives.size() && sends_taken_ == timeline.sends.size();
    if (!portion.is_last) break;
    ++timeline_;
    receives_taken_ = sends_taken_ = 0;
  }
  fetch_partners(portions);
  return true;
}

// As many more ends as there is room for.
std::span<const MessageEnd> MatchingRounds::take(const Timeline& timeline, Ends ends, std::size_t& taken) {
  const std::span<const MessageEnd> all = timeline.*ends;
  const std::size_t first = taken;
  while (room_ > 0 && taken < all.size()) {
    const MessageEnd& end = all[taken];
    if (!graph_.block.is_remote(end.peer)) {
      taken += all_with(all, end.peer, &MessageEnd::peer).size();
      continue;
    }
    const auto channel = all_with(all, peer_and_channel(end), peer_and_channel);
    const std::uint32_t skip = &end - channel.data();
    const std::uint32_t count = std::min(channel.size() - skip, room_);
    queries_.push_back({timeline.rank(), end.peer, channel_of(end).first, end.tag, skip, count,
                        ends == &Timeline::receives});
    taken += count;
    room_ -= count;
  }
  return all.subspan(first, taken - first);
}

Outbox<Party> MatchingRounds::answer(std::span<const Query> queries) const {
  Block& block = graph_.block;
  Outbox<Party> answers(block.exchange.workers());
  std::vector<std::size_t> counts(answers.size());
  for (const Query& query : queries) counts[block.blocks.owner_of(query.asker)] += query.count;
  for (Worker worker = 0; worker < answers.size(); ++worker) answers[worker].reserve(counts[worker]);
  for (const Query& query : queries) {
    const Timeline& timeline = block.timeline_of(query.holder);
    const auto ends =
        all_with(query.for_sends ? timeline.sends : timeline.receives,
                 std::pair(query.asker, Channel(query.communicator, query.tag)), peer_and_channel);
    std::vector<Party>& parties = answers[block.blocks.owner_of(query.asker)];
    for (std::size_t i = query.skip; i < query.skip + query.count; ++i)
      parties.push_back(i < ends.size() ? party_of(graph_, timeline, ends[i]) : Party{});
  }
  return answers;
}

void MatchingRounds::fetch_partners(std::vector<Portion>& portions) {
  Block& block = graph_.block;
  Outbox<Query> asked(block.exchange.workers());
  std::vector<std::ptrdiff_t> next_from(block.exchange.workers());
  for (const Query& query : queries_) {
    asked[block.blocks.owner_of(query.holder)].push_back(query);
    next_from[block.blocks.owner_of(query.holder)] += query.count;
  }
  const std::vector<Party> parties =
      deliver(block.exchange, answer(deliver(block.exchange, std::move(asked))));
  std::exclusive_scan(next_from.begin(), next_from.end(), next_from.begin(), std::ptrdiff_t{0});
  for (const Query& query : queries_) {
    std::vector<Party>& partners = portions[query.asker - portions[0].timeline->rank()].remote_partners;
    const auto first = parties.begin() + next_from[block.blocks.owner_of(query.holder)];
    partners.insert(partners.end(), first, first + query.count);
    next_from[block.blocks.owner_of(query.holder)] += query.count;
  }
}

}  // namespace mpiwhy
