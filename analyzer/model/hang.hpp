#pragma once

// Whether the ranks of an unfinished job can still release each other.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// A rank's sign of life may be this old, and no transfer of a healthy job need be shorter.
inline constexpr Time least_hang = std::chrono::seconds(1);

struct Hang {
  enum class Kind : std::uint8_t { mismatched_collectives, cycle, awaits_ended, all_inside_mpi, outside_mpi };

  Kind kind{};
  std::vector<Rank> ranks;  // those that hold the others up
  Interval standstill;      // of those, from their last advance
  // Those that show it. In a cycle each waits for the next, and the last for the first. Collectives that do
  // not match have a second call if the other rank is still in it. Ranks outside MPI have their first
  // waiter's.
  std::vector<Unfinished> calls;
  Rank ended = no_rank;  // that the call awaits
  bool has_entered_finalize = false;
  std::size_t waiting_ranks = 0;  // for those outside MPI
};

// The calls that never returned, and a stand-in for the loop of each rank that only polls. By rank.
std::vector<Unfinished> last_waits(std::span<const RankFigures> ranks,
                                   std::span<const Unfinished> unfinished);

// Of a job that was killed or is running.
std::optional<Hang> hang_of(const Job& job, std::span<const RankFigures> ranks,
                            std::span<const Unfinished> waits);
std::optional<Hang> hang_of(const Run& run);

// Those of the `waits` that cannot have been moving data, as their partner had not come.
std::vector<Unfinished> waits_without_partner(const Job& job, std::span<const RankFigures> ranks,
                                              std::span<const Unfinished> waits);

// When the last rank stopped working, in a run that has Cause::hang.
inline Time start_of_hang(const Run& run) { return run.most(&RankFigures::finalize_enter); }

// Since any rank last ended a call that communicates.
Time standstill_of(const Run& run);

}  // namespace mpiwhy
