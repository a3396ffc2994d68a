#pragma once

#include "analyzer/profile/rank_profile.hpp"

namespace mpiwhy {

struct ThreadTime {
  std::uint16_t thread = 0;
  std::uint32_t path = 0;
  Time time{};
  bool sleeps_for_gpu = false;  // itself, or through another thread
};

// Fills the rank's `gpu` figures and the profile's stacks for them. `times` is all its threads' time outside
// MPI that counts as computing. That of other threads than the main one is `for_missed` times their samples'.
void add_gpu_profile(const Job& job, Timeline& timeline, std::span<const ThreadTime> times, double for_missed,
                     RankProfile& profile);

// Which of Process::gpus a rank with those figures has used.
std::vector<std::size_t> gpus_used(const Job& job, const RankFigures& rank);

}  // namespace mpiwhy
