#pragma once

// Many jobs at a glance.

#include "analyzer/model/run.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::summary {

// All that is kept of a run. Nothing in it grows with the job's ranks or calls.
struct JobRow {
  std::string trace, program, layout;
  std::size_t ranks = 0;
  std::optional<std::uint32_t> hosts;
  double wall = 0;
  std::optional<double> ratio;
  double core_hours = 0, lost_core_hours = 0;
  std::optional<Finding> finding;   // the largest, without its lists
  std::optional<PlaceShare> place;  // with most of the run's length
  std::optional<double> hung_for;
  bool is_complete = false, has_costly_recording = false;
};

JobRow row_of(const Run& run);

struct Summary {
  std::vector<JobRow> jobs;  // the largest loss first
  std::size_t left_out = 0;  // traces
  std::vector<std::string> warnings;
};

// `warnings` say what was stepped over.
Summary summary_of(std::vector<JobRow> jobs, std::size_t left_out, std::vector<std::string> warnings);

// It refers to `summary`.
views::Answer answer_of(const Summary& summary);

}  // namespace mpiwhy::summary
