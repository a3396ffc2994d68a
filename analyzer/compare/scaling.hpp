#pragma once

#include "analyzer/compare/same_work.hpp"
#include "analyzer/compare/speedup.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/rules/extra_computing.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::compare {

struct ScaledRun : Timed {
  Run run;
  bool finished = true;           // if not, it is listed and takes no part
  bool same_work = true;          // likewise
  bool is_compared = true;        // if not, it has no speedup, efficiency or loss
  bool speaks_for_layout = true;  // of repeats, only the middle one does
  std::optional<double> spread;   // of the loss, from repeats of this layout or the base's
  CauseSeconds causes;            // they sum to the loss
  std::vector<Finding> findings;
  PlaceShares places;                // by how much they are above perfect scaling
  std::optional<double> host_worth;  // in ranks, where full hosts slow them down
  // So many copies of the base run, side by side, would tell why it computes for longer; or 0.
  std::size_t wants_copies = 0;

  std::size_t ranks() const { return run.job->ranks.size(); }
  std::size_t host_count() const { return run.job->hosts.size(); }
};

struct Extrapolated {
  std::uint32_t ranks = 0;
  double wall = 0, low = 0, high = 0;
  CauseSeconds causes;  // they sum to the wall time
};

struct Extrapolation {
  std::vector<Extrapolated> points;
  std::optional<Cause> limit;  // the cause that ends the scaling
  std::string conclusion;
};

struct Scaling {
  bool weak = false;
  std::vector<ScaledRun> runs;  // in the order given
  std::size_t base = 0, fastest = 0, recommended = 0, economical = 0;
  Extrapolation extrapolation;
  std::string verdict;
  std::vector<std::string> warnings;
};

Scaling scaling_of(std::vector<Run> runs, const WorkRules& rules, std::span<const SideBySide> copies = {});

// Fills `extrapolation`, or says why the runs do not allow that.
std::optional<std::string> extrapolate(Scaling& scaling, std::span<const std::uint32_t> rank_counts);

// It refers to `scaling`.
views::Answer answer_for(const Scaling& scaling);

}  // namespace mpiwhy::compare
