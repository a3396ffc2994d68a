#pragma once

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

// From the end of its work to its own.
inline RankState last_state_of(const RankFigures& rank) {
  switch (rank.stuck) {
    case Stuck::no: return Cause::shutdown;
    case Stuck::awaiting_partner: return waiting_in_mpi;
    case Stuck::in_hang: return Cause::hang;
    default: return rank.standstill.asleep ? Cause::blocked : Cause::compute;
  }
}

// Each moment of the rank's run counts once.
StateTimes states_of(const RankFigures& rank, Time run_start);

}  // namespace mpiwhy
