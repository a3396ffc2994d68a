#pragma once

#include "analyzer/causes/run.hpp"
#include "analyzer/findings/caveats.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::compare {

struct ScaledRun {
  Run run;
  std::string layout;  // "2x4"
  double speedup = 1, efficiency = 1;
  double loss = 0;
  std::optional<double> spread;  // of the loss, from repeats of this layout or the base's
  CauseSeconds causes;           // they sum to the loss
  std::vector<Finding> findings;

  bool finished() const { return !ended_early(run); }  // if not, it is listed and takes no part
  std::size_t ranks() const { return run.definitions->ranks.size(); }
  std::size_t hosts() const { return run.definitions->hosts.size(); }
};

struct Scaling {
  bool weak = false;
  std::vector<ScaledRun> runs;  // in the order given
  std::size_t base = 0, fastest = 0, recommended = 0;
  std::string verdict;
  std::vector<std::string> warnings;
};

Scaling scaling_of(std::vector<Run> runs, bool weak);

// It refers to `scaling`.
views::Answer answer_for(const Scaling& scaling);

}  // namespace mpiwhy::compare
