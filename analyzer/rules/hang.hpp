#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

struct Hang {
  enum class Kind : std::uint8_t { mismatched_collectives, cycle, awaits_ended, all_inside_mpi, outside_mpi };

  Kind kind{};
  std::vector<Rank> ranks;  // those that hold the others up
  Time lasted{};
  // Those that show it. In a cycle each waits for the next, and the last for the first. Collectives that do
  // not match have a second call if the other rank is still in it.
  std::vector<Unfinished> calls;
  Rank ended = no_rank;  // that the call awaits
  bool has_entered_finalize = false;
  std::size_t waiting_ranks = 0;  // for those outside MPI
};

// Of a job that was killed or is running.
std::optional<Hang> hang_of(const Run& run);

// Since any rank last ended a call that communicates.
Time standstill_of(const Run& run);

}  // namespace mpiwhy
