#pragma once

// Traces as the commands take them.

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/replay/study.hpp"

namespace mpiwhy::cli {

// Builds the archive if `trace` is a folder that a killed job left, and says so on standard error.
void recover_if_needed(const std::string& trace);

// Recovers and measures, with a progress bar on a terminal.
Run measure(const std::string& trace, Exchange& exchange, bool pictures = false);
Run measure(const std::string& trace);

// Whether the arguments are traces. Throws InputError if only some are.
bool are_traces(const std::vector<std::string>& arguments);

struct Recovery {
  bool built = false;  // false if the archive was up to date
  std::uint32_t ranks = 0;
  bool journals_kept = false;  // because ranks are missing or a journal is damaged
  std::vector<std::string> warnings;
};

// Builds TRACE/traces.otf2 from the journals that a job left. It can be interrupted and run again.
// Throws InputError, also if the job is still running.
Recovery recover(const std::string& trace);

}  // namespace mpiwhy::cli
