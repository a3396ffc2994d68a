// A rank is stuck for good if it waits, and nobody that it waits for, directly or through others, can still
// act. Where it is not known whom a rank waits for, anybody may release it.

#include "analyzer/model/hang.hpp"

namespace mpiwhy {
namespace {

// A job that has paused half as long before may only be slow.
constexpr int longer_than_before = 2;

class WaitGraph {
 public:
  WaitGraph(const Job& job, std::span<const RankFigures> ranks, std::span<const Unfinished> waits)
      : job_(job), nodes_(job.ranks.size()) {
    for (const RankFigures& rank : ranks) {
      Node& node = nodes_[rank.rank];
      const Ending ending = job.ranks[rank.rank].ending;
      node.figures = &rank;
      node.has_ended = ending == Ending::finalized || ending == Ending::unfinalized;
    }
    for (const Unfinished& call : waits) {
      Node& node = nodes_[call.rank];
      if (job.functions[call.site.function] == "MPI_Finalize") {
        node.has_ended = node.waits_at_end = true;
        continue;
      }
      // Another of its threads may be at work.
      node.is_open = node.call != nullptr || job.ranks[call.rank].busy_threads > 1;
      node.call = &call;
      node.awaited = call.known_awaited();
      std::erase_if(node.awaited, [&](Rank rank) { return rank >= nodes_.size(); });
      for (const Rank rank : node.awaited) nodes_[rank].is_awaited = true;
    }
  }

  std::optional<Hang> verdict() const {
    if (auto hang = mismatch()) return hang;
    if (auto hang = deadlock()) return hang;
    return held_up_outside();
  }

  // Data moves only between two ranks that are both at it. A call that names nobody may have had a partner.
  bool lacks_partner(const Unfinished& call) const {
    if (call.disagreeing != no_rank) return true;
    const Node& node = nodes_[call.rank];
    if (node.call != &call) return false;
    if (call.any_source || (node.awaited.empty() && node.figures->standstill.polling))
      return !node.is_awaited;
    return !node.awaited.empty() && std::ranges::none_of(node.awaited, [&](Rank rank) {
      const Node& other = nodes_[rank];
      return (other.awaits(call.rank) || (other.call && other.call->any_source)) &&
             !proves_itself(std::array{call.rank, rank});
    });
  }

 private:
  struct Node {
    const RankFigures* figures = nullptr;  // null for a missing rank
    const Unfinished* call = nullptr;
    std::vector<Rank> awaited;
    bool has_ended = false, waits_at_end = false, is_open = false, is_awaited = false;

    bool is_outside() const { return call == nullptr && !has_ended; }
    bool awaits(Rank rank) const { return std::ranges::binary_search(awaited, rank); }
    bool may_await_anybody() const {
      return call &&
             (is_open || call->any_source || awaited.empty() || call->awaited_count >= call->awaited.size());
    }
  };

  // Empty unless they have all stood still for long enough. What the calls prove needs no comparison.
  std::optional<Interval> standstill(std::span<const Rank> ranks, std::span<const Rank> compared) const {
    Time since = Time::min(), until = Time::max(), longest{};
    for (const Rank rank : ranks) {
      const Node& node = nodes_[rank];
      if (node.figures == nullptr || node.has_ended) continue;
      since = std::max(since, node.figures->standstill.since);
      until = std::min(until, node.figures->standstill.until);
    }
    for (const Rank rank : compared) {
      if (nodes_[rank].figures) longest = std::max(longest, nodes_[rank].figures->standstill.longest_before);
    }
    if (until == Time::max() || until - since < std::max(least_hang, longer_than_before * longest))
      return std::nullopt;
    return Interval{since, until};
  }

  template <typename Test>
  std::vector<Rank> ranks_that(const Test& test) const {
    std::vector<Rank> ranks;
    for (Rank rank = 0; rank < nodes_.size(); ++rank) {
      if (test(rank)) ranks.push_back(rank);
    }
    return ranks;
  }

  std::optional<Hang> mismatch() const {
    const std::vector<Rank> stuck =
        ranks_that([&](Rank rank) { return nodes_[rank].call && nodes_[rank].call->disagreeing != no_rank; });
    const auto lasted = standstill(stuck, {});
    if (!lasted) return std::nullopt;
    const Unfinished& call = *nodes_[stuck[0]].call;
    const Unfinished* other = nodes_[call.disagreeing].call;
    Hang hang{Hang::Kind::mismatched_collectives,
              ranks_that([&](Rank rank) {
                return rank == call.disagreeing || std::ranges::binary_search(stuck, rank);
              }),
              *lasted,
              {call}};
    if (other && other->site.function == call.its_function && other->disagreeing != no_rank)
      hang.calls.push_back(*other);
    return hang;
  }

  std::vector<bool> can_still_act() const {
    const bool anybody_can = std::ranges::any_of(nodes_, &Node::is_outside);
    std::vector<std::vector<Rank>> waiters(nodes_.size());
    for (Rank rank = 0; rank < nodes_.size(); ++rank) {
      for (const Rank awaited : nodes_[rank].awaited) waiters[awaited].push_back(rank);
    }
    std::vector<Rank> next = ranks_that([&](Rank rank) {
      return nodes_[rank].is_outside() || (anybody_can && nodes_[rank].may_await_anybody());
    });
    std::vector<bool> can(nodes_.size());
    while (!next.empty()) {
      const Rank rank = next.back();
      next.pop_back();
      if (can[rank]) continue;
      can[rank] = true;
      next.insert(next.end(), waiters[rank].begin(), waiters[rank].end());
    }
    return can;
  }

  // Follows the waits until they come round, or end.
  std::vector<Rank> chain_from(Rank rank, bool& is_cycle) const {
    std::vector<Rank> chain;
    std::vector<bool> seen(nodes_.size());
    for (; !seen[rank]; rank = nodes_[rank].awaited[0]) {
      seen[rank] = true;
      chain.push_back(rank);
      if (nodes_[rank].awaited.empty()) return chain;
    }
    is_cycle = true;
    return {std::ranges::find(chain, rank), chain.end()};
  }

  // Two ranks that only receive, or only send, cannot be in the middle of a transfer.
  bool proves_itself(std::span<const Rank> cycle) const {
    const auto function = [&](Rank rank) { return job_.functions[nodes_[rank].call->site.function]; };
    const auto all_in = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::all_of(cycle,
                                 [&](Rank rank) { return std::ranges::count(names, function(rank)) > 0; });
    };
    return all_in({"MPI_Recv", "MPI_Probe", "MPI_Mprobe", "MPI_Barrier"}) ||
           all_in({"MPI_Send", "MPI_Ssend", "MPI_Barrier"});
  }

  std::optional<Hang> deadlock() const {
    const std::vector<bool> can = can_still_act();
    const std::vector<Rank> stuck = ranks_that([&](Rank rank) { return nodes_[rank].call && !can[rank]; });
    if (stuck.empty()) return std::nullopt;
    bool is_cycle = false;
    const auto names_somebody =
        std::ranges::find_if(stuck, [&](Rank rank) { return !nodes_[rank].awaited.empty(); });
    const std::vector<Rank> chain =
        chain_from(names_somebody == stuck.end() ? stuck[0] : *names_somebody, is_cycle);
    const bool awaits_ended = nodes_[chain.back()].has_ended;
    const bool proven = awaits_ended || (is_cycle && proves_itself(chain));
    const auto lasted = proven ? standstill(chain, {}) : standstill(stuck, stuck);
    if (!lasted) return std::nullopt;
    if (is_cycle) {
      Hang hang{Hang::Kind::cycle, chain, *lasted};
      std::ranges::sort(hang.ranks);
      for (const Rank rank : chain) hang.calls.push_back(*nodes_[rank].call);
      return hang;
    }
    if (!awaits_ended) return Hang{Hang::Kind::all_inside_mpi, stuck, *lasted, {*nodes_[chain.back()].call}};
    const Rank waiter = chain[chain.size() - 2], ended = chain.back();
    return Hang{Hang::Kind::awaits_ended,
                {std::min(waiter, ended), std::max(waiter, ended)},
                *lasted,
                {*nodes_[waiter].call},
                ended,
                nodes_[ended].waits_at_end};
  }

  std::optional<Hang> held_up_outside() const {
    const auto is_seen_outside = [&](Rank rank) { return nodes_[rank].is_outside() && nodes_[rank].figures; };
    const std::vector<Rank> waiting =
        ranks_that([&](Rank rank) { return nodes_[rank].call || nodes_[rank].waits_at_end; });
    std::vector<Rank> culprits =
        ranks_that([&](Rank rank) { return is_seen_outside(rank) && nodes_[rank].is_awaited; });
    if (culprits.empty() || culprits.size() >= Unfinished().awaited.size())
      culprits = ranks_that(is_seen_outside);
    if (waiting.empty() || culprits.empty()) return std::nullopt;
    const auto lasted = standstill(ranks_that([](Rank) { return true; }), culprits);
    if (!lasted) return std::nullopt;
    Hang hang{.kind = Hang::Kind::outside_mpi,
              .ranks = culprits,
              .standstill = *lasted,
              .waiting_ranks = waiting.size()};
    auto waiter = std::ranges::find_if(nodes_, [&](const Node& node) { return node.awaits(culprits[0]); });
    if (waiter == nodes_.end()) waiter = std::ranges::find_if(nodes_, &Node::call);
    if (waiter != nodes_.end()) hang.calls.push_back(*waiter->call);
    return hang;
  }

  const Job& job_;
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<Unfinished> last_waits(std::span<const RankFigures> ranks,
                                   std::span<const Unfinished> unfinished) {
  std::vector<Unfinished> waits(unfinished.begin(), unfinished.end());
  for (const RankFigures& rank : ranks) {
    const Standstill& standstill = rank.standstill;
    if (!standstill.polling) continue;
    auto open = std::ranges::lower_bound(unfinished, rank.rank, {}, &Unfinished::rank);
    const auto end = std::ranges::upper_bound(unfinished, rank.rank, {}, &Unfinished::rank);
    if (open == end) waits.push_back({rank.rank, UINT32_MAX, *standstill.polling, standstill.polling_since});
    for (; open != end; ++open) {
      if (open->site == *standstill.polling)
        waits[open - unfinished.begin()].since = standstill.polling_since;
    }
  }
  std::ranges::stable_sort(waits, {}, &Unfinished::rank);
  return waits;
}

std::optional<Hang> hang_of(const Job& job, std::span<const RankFigures> ranks,
                            std::span<const Unfinished> waits) {
  return waits.empty() ? std::nullopt : WaitGraph(job, ranks, waits).verdict();
}

std::optional<Hang> hang_of(const Run& run) {
  return run.clipped_at ? std::nullopt : hang_of(*run.job, run.ranks, last_waits(run.ranks, run.unfinished));
}

std::vector<Unfinished> waits_without_partner(const Job& job, std::span<const RankFigures> ranks,
                                              std::span<const Unfinished> waits) {
  const WaitGraph graph(job, ranks, waits);
  std::vector<Unfinished> alone;
  std::ranges::copy_if(waits, std::back_inserter(alone),
                       [&](const Unfinished& call) { return graph.lacks_partner(call); });
  return alone;
}

Time standstill_of(const Run& run) {
  const Time since = run.most([](const RankFigures& rank) { return rank.standstill.since; });
  return std::max(run.start + run.wall - since, Time{});
}

}  // namespace mpiwhy
