#pragma once

#include "analyzer/advice/placement.hpp"
#include "analyzer/predict/model.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::predict {

struct Question {
  std::optional<double> bandwidth;  // nominal, in bytes per second
  std::optional<double> latency;
  std::optional<std::uint32_t> ranks_per_host;
  std::optional<Reference> reference;

  bool asks_for_change() const { return bandwidth || latency || ranks_per_host; }
};

struct Choice {
  std::string name;
  Estimate wall;
};

struct Proposal {
  ProposedPlacement placement;
  Estimate predicted;
};

struct Prediction {
  Run run;
  std::string change;  // in words; empty if none was asked for
  Estimate predicted;
  double misfit = 0;            // of the simulation of the run as it was, in seconds
  std::vector<Choice> choices;  // the usual ones, if no change was asked for
  std::optional<double> tolerated_latency, tolerated_bandwidth;  // at which the job gets 5% slower
  std::optional<double> tolerated_achieved_rate;                 // on a link of that nominal bandwidth
  std::optional<Proposal> proposal;
  std::vector<std::string> assumptions, left_out, warnings;
  std::string verdict;

  // As measured, then everything predicted.
  std::vector<Choice> all_choices() const;
};

// `study` has kept its transfers. `run` is what it measured or, if it has gaps, what its windows stand for.
// Throws InputError if the trace cannot tell.
Prediction predict(const Study& study, Run run, const Question& question);

// A trace, or an IMB or OSU log measured between two hosts. Throws InputError.
Reference read_reference(const std::string& path);

// It refers to `prediction`.
views::Answer answer_for(const Prediction& prediction);

// Both throw InputError for a host whose name a launcher would read as something else.
std::string open_mpi_rankfile(const Run& run, const Placement& placement);
std::string slurm_hostfile(const Run& run, const Placement& placement);

}  // namespace mpiwhy::predict
