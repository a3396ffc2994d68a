#pragma once

// The timeline at the resolution of a picture.

#include <vector>

#include "analyzer/model/cause.hpp"
#include "analyzer/model/figures.hpp"

namespace mpiwhy {

// What a rank spends a moment on: a cause, or waiting in MPI for another rank, which is only a symptom.
using RankState = std::optional<Cause>;
inline constexpr RankState waiting_in_mpi = std::nullopt;
using StateTimes = std::array<Time, all_causes.size() + 1>;
constexpr std::size_t index_of(RankState state) {
  return state ? static_cast<std::size_t>(*state) : all_causes.size();
}

inline Time& time_in(StateTimes& times, RankState state) { return times[index_of(state)]; }

// Each moment of the rank's run counts once.
StateTimes states_of(const RankFigures& rank, Time run_start);

struct CallInCell {
  Time length{};
  Site site;
  auto operator<=>(const CallInCell&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

struct StateGrid {
  static constexpr std::size_t most_rows = 64;
  static constexpr std::size_t columns = 240;

  Time start{};
  Time column_width{};
  Blocks rows;                            // row r holds the ranks from rows.first_of(r)
  std::vector<StateTimes> cells;          // row by row; summed over the main threads of the row's ranks
  std::vector<CallInCell> longest_calls;  // of each cell
  std::vector<Rank> critical_ranks;  // by column: the rank on the critical path at its middle, or no_rank
};

}  // namespace mpiwhy
