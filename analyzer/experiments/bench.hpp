#pragma once

#include <filesystem>
#include <functional>

#include "analyzer/launch/job_command.hpp"
#include "analyzer/launch/supervisor.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::experiments {

// Where a job is run again and again. Each run has a trace and a log under `folder`.
struct Bench {
  std::filesystem::path folder;
  bool records_long = false;
  std::optional<double> time_limit;
  std::function<Run(const std::string& trace)> measure;
  std::function<void(const std::string&)> tell;
  launch::Supervisor supervisor;

  std::string trace_of(const std::string& name) const { return folder / name; }
  std::vector<std::string> recorder_for(const std::string& name) const;

  struct Attempt {
    std::string log;
    launch::Outcome outcome;
    std::optional<Run> run;  // only of a job that finished, with all its ranks in the trace
  };
  Attempt attempt(const launch::JobCommand& job, const std::string& name, std::optional<double> limit = {});
};

}  // namespace mpiwhy::experiments
