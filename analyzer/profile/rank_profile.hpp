#pragma once

#include "analyzer/model/job.hpp"
#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

struct RankProfile : Profile {
  // The stacks that the rank's time on the critical path is shared out among; only their proportions count.
  std::vector<StackTime> critical;
};

// Also fills the rank's `work`. In an estimate the calls are not where they were, and only a stack tells a
// sample in MPI.
RankProfile sampled_profile(const Job& job, Timeline& timeline, Time last_init, bool is_estimate);
// Of another tool's trace.
RankProfile regions_profile(const Job& job, Timeline& timeline);

}  // namespace mpiwhy
