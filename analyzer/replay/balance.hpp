#pragma once

// What is left of a run, or of a period, once the replay has removed all other causes.

#include <span>

#include "analyzer/model/figures.hpp"
#include "analyzer/timelines/exchange.hpp"

namespace mpiwhy {

struct RankWork {
  Time useful{}, paused{};
};

struct Remainder {
  Time length{};                // of the replay
  Time pauses_saved{};          // by which their removal has shortened it
  std::vector<RankWork> ranks;  // of this worker; those that are present
};

// They sum to the remainder's length.
struct Balance {
  Time serialization{}, imbalance{}, compute{};
  // A rank that is paused while others work looks idle, but may have worked too. That is taken off the
  // first two.
  Time paused_in_turn{}, paused_beside_busiest{};

  Time untraced() const { return paused_in_turn + paused_beside_busiest; }
};

// Every worker calls it, with as many remainders.
std::vector<Balance> balances_of(Exchange& exchange, std::span<const Remainder> remainders);

}  // namespace mpiwhy
