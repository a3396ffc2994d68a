#pragma once

#include <string>
#include <vector>

#include "analyzer/cli/command_line.hpp"

namespace mpiwhy::commands {

using cli::exit_done;
using cli::exit_fault_found;
using cli::UsageError;

inline cli::Option same_work_option() {
  return {"assume-same-work", "", "compare runs even if their steps, calls or bytes differ"};
}

// Each takes the words after its name, and returns the exit status.
int run_record(const std::vector<std::string>& words);
int run_summary(const std::vector<std::string>& words);
int run_tune(const std::vector<std::string>& words);
int run_sweep(const std::vector<std::string>& words);
int run_scaling(const std::vector<std::string>& words);
int run_diff(const std::vector<std::string>& words);
int run_check(const std::vector<std::string>& words);
int run_predict(const std::vector<std::string>& words);
int run_export(const std::vector<std::string>& words);
int run_recover(const std::vector<std::string>& words);
int run_doctor(const std::vector<std::string>& words);

}  // namespace mpiwhy::commands
