#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

struct Hang {
  enum class Kind : std::uint8_t { deadlock, outside_mpi };

  Kind kind{};
  std::vector<Rank> ranks;  // those that hold the others up
  Time lasted{};
  std::string explanation, advice;
  std::vector<Rank> cycle;  // each waits for the next, and the last for the first
  bool mismatched_collectives = false;
};

// Of a job that was killed or is running.
std::optional<Hang> hang_of(const Run& run);

// Since any rank last ended a call that communicates.
Time standstill_of(const Run& run);

// "computing in solve", "asleep in read on /data/in, called from load"; or "outside MPI" without samples.
std::string place_outside_mpi(const Run& run, const RankFigures& rank);

}  // namespace mpiwhy
