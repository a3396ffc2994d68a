#pragma once

// A sweep notes the program and the files that its runs start from, so that it goes on only with the same.

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "analyzer/experiments/runner.hpp"

namespace mpiwhy::experiments {

class SweepInputs {
 public:
  // Throws InputError if the folder has finished runs that started from other files.
  SweepInputs(Runner& runner, const launch::JobCommand& job);

  // What a run could reach and has changed is the job's output.
  void forget_outputs();

 private:
  struct File {
    std::filesystem::path path;
    Stamp stamp;
    bool is_copied = false;
    std::string digest;  // so that a file that was only touched is the same
  };
  void list(const Runner& runner, const launch::JobCommand& job);
  void compare_with(const nlohmann::json& earlier, Runner& runner);
  void write() const;

  std::filesystem::path note_;
  std::map<std::string, File> files_;  // by the name that the job knows
};

// Throws InputError if the runs loaded different builds of one file.
void refuse_other_builds(const Run& earlier, const Run& later);

}  // namespace mpiwhy::experiments
