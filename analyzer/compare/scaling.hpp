#pragma once

#include "analyzer/compare/speedup.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::compare {

struct ScaledRun : Timed {
  Run run;
  bool finished = true;          // if not, it is listed and takes no part
  std::optional<double> spread;  // of the loss, from repeats of this layout or the base's
  CauseSeconds causes;           // they sum to the loss
  std::vector<Finding> findings;

  std::size_t ranks() const { return run.job->ranks.size(); }
  std::size_t host_count() const { return run.job->hosts.size(); }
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

// Why `run` computed more than the base would have it: work that does not divide, or cores that slow down as
// a host fills. Only runs that differ in how full the hosts are can tell the two apart.
Explanation explain_compute_loss(const Scaling& scaling, const ScaledRun& run);

}  // namespace mpiwhy::compare
