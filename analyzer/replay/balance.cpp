#include "analyzer/replay/balance.hpp"

namespace mpiwhy {
namespace {

struct WorkSums {
  std::int64_t ranks = 0;
  Time most{}, total{};
  bool has_pauses = false;
};

WorkSums joined_work(const WorkSums& a, const WorkSums& b) {
  return {a.ranks + b.ranks, std::max(a.most, b.most), a.total + b.total, a.has_pauses || b.has_pauses};
}

struct PauseSums {
  Time in_turn{}, beside_busiest{};
};

PauseSums joined_pauses(const PauseSums& a, const PauseSums& b) {
  return {a.in_turn + b.in_turn, a.beside_busiest + b.beside_busiest};
}

// Of each rank's idle time, the part that the rest of its pauses could fill.
PauseSums idle_or_paused(const Remainder& remainder, const Balance& balance) {
  const Time busiest = balance.compute + balance.imbalance;
  PauseSums sums;
  for (const auto& [useful, paused] : remainder.ranks) {
    const Time rest = std::max(paused - remainder.pauses_saved, Time{});
    const Time beside_busiest = std::clamp(busiest - useful, Time{}, rest);
    sums = joined_pauses(sums, {std::min(rest - beside_busiest, balance.serialization), beside_busiest});
  }
  return sums;
}

}  // namespace

std::vector<Balance> balances_of(Exchange& exchange, std::span<const Remainder> remainders) {
  std::vector<WorkSums> work(remainders.size());
  for (std::size_t i = 0; i < work.size(); ++i) {
    for (const auto& [useful, paused] : remainders[i].ranks)
      work[i] = joined_work(work[i], {1, useful, useful, paused > Time{}});
  }
  work = all_reduce_each(exchange, work, joined_work);
  std::vector<Balance> balances;
  for (std::size_t i = 0; i < work.size(); ++i) {
    const Time busiest = std::min(work[i].most, remainders[i].length);
    const Time mean = std::min(work[i].total / work[i].ranks, busiest);
    balances.push_back({remainders[i].length - busiest, busiest - mean, mean});
  }
  if (std::ranges::none_of(work, &WorkSums::has_pauses)) return balances;

  std::vector<PauseSums> pauses(work.size());
  std::ranges::transform(remainders, balances, pauses.begin(), idle_or_paused);
  pauses = all_reduce_each(exchange, pauses, joined_pauses);
  for (std::size_t i = 0; i < work.size(); ++i) {
    Balance& balance = balances[i];
    balance.paused_in_turn = pauses[i].in_turn / work[i].ranks;
    balance.paused_beside_busiest = std::min(pauses[i].beside_busiest / work[i].ranks, balance.imbalance);
    balance.serialization -= balance.paused_in_turn;
    balance.imbalance -= balance.paused_beside_busiest;
  }
  return balances;
}

}  // namespace mpiwhy
