#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "analyzer/compare/same_work.hpp"
#include "analyzer/experiments/trial_folder.hpp"
#include "analyzer/launch/job_command.hpp"
#include "analyzer/launch/running/supervisor.hpp"

namespace mpiwhy::experiments {

struct RunnerOptions {
  std::filesystem::path folder;  // each run has a trace and a log there
  bool records_long = false;
  std::optional<double> time_limit;
  bool in_place = false;
  std::string prepare;  // a shell's command
  compare::WorkRules work_rules;
  std::function<Run(const std::string& trace)> measure;
  std::function<void(const std::string&)> tell;
};

// Where a job is run again and again.
class Runner {
 public:
  // Makes nothing yet.
  Runner(RunnerOptions chosen, const launch::JobCommand& job);

  // Why the runs cannot have copies of the working folder, with what to do; empty if they can, or need none.
  std::optional<std::string> refusal() const;
  // Where the runs work, and what that means for the user's files.
  std::string notice() const;
  const WorkingFiles& working_files() const { return files_; }
  // The command's, without its hosts, and --prepare.
  const std::vector<std::string>& words() const { return words_; }
  // For a job that fails: a sentence on how its runs differ from one by hand, or nothing.
  std::string hint() const;

  std::string trace_of(const std::string& name) const { return options.folder / name; }
  std::vector<std::string> recorder_for(const std::string& name) const;

  struct Request {
    std::string name;
    std::optional<launch::Layout> layout;  // if the command was made for one
    std::optional<double> time_limit;
  };
  struct Attempt {
    std::string log;
    launch::Outcome outcome;
    std::optional<Run> run;  // only of a job that finished, with all its ranks in the trace
  };
  Attempt attempt(const launch::JobCommand& job, const Request& request);
  // At once, each in a folder of its own and after its wrapper. Their traces are not kept. An attempt that
  // did not run beside the others has failed.
  std::vector<Attempt> attempt_together(const launch::JobCommand& job, const Request& request,
                                        std::span<const std::vector<std::string>> wrappers);

  RunnerOptions options;
  launch::Supervisor supervisor;
  std::vector<std::string> warnings;

 private:
  std::vector<WorkingCopy> new_copies(std::size_t count);
  // The copy is null for a run in the user's own folder.
  launch::Outcome prepare(const launch::JobCommand& job, const Request& request, const WorkingCopy* copy,
                          const std::string& log);
  void measure(const std::string& trace, Attempt& attempt) const;

  std::vector<std::string> words_;
  std::filesystem::path chosen_folder_;  // by the launcher's options
  WorkingFiles files_;
  std::unique_ptr<TrialFolder> trial_;
};

}  // namespace mpiwhy::experiments
