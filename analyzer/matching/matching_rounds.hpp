#pragma once

// A worker matches its ranks' message ends in rounds. For each round it fetches the partners that other
// workers hold, a small share at a time, because a partner takes three times the memory of its end.

#include "analyzer/matching/message_partners.hpp"

namespace mpiwhy {

// The next of a rank's receives and then of its sends. Only ends with a remote peer are parted between
// rounds.
struct Portion {
  Timeline* timeline = nullptr;
  std::span<const MessageEnd> receives, sends;
  bool is_last = false;
  std::vector<Party> remote_partners;  // one for each end with a remote peer, in that order
};

class MatchingRounds {
 public:
  // The ends must be sorted by channel.
  explicit MatchingRounds(const Graph& graph);

  // All workers call it together. False once none of them has anything left.
  bool next(std::vector<Portion>& portions);

 private:
  // For `count` of `holder`'s ends on a channel with `asker`, after the first `skip`.
  struct Query {
    Rank asker = 0, holder = 0;
    std::uint32_t communicator = 0, tag = 0;
    std::uint32_t skip = 0, count = 0;
    bool for_sends = false;
  };

  std::span<const MessageEnd> take(const Timeline& timeline, Ends ends, std::size_t& taken);
  Outbox<Party> answer(std::span<const Query> queries) const;
  void fetch_partners(std::vector<Portion>& portions);

  const Graph& graph_;
  std::size_t partners_per_round_;
  std::size_t timeline_ = 0, receives_taken_ = 0, sends_taken_ = 0;

  // Of this round.
  std::size_t room_ = 0;
  std::vector<Query> queries_;
};

}  // namespace mpiwhy
