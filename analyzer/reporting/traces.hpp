#pragma once

// Traces as the commands take them.

#include "analyzer/causes/study.hpp"

namespace mpiwhy::reporting {

// Builds the archive if `trace` is a folder that a killed job left, and says so on standard error.
void recover_if_needed(const std::string& trace);

// Recovers and measures, with a progress bar on a terminal.
Run measure(const std::string& trace, Exchange& exchange, bool pictures = false);
Run measure(const std::string& trace);

// Whether the arguments are traces. Throws InputError if only some are.
bool are_traces(const std::vector<std::string>& arguments);

}  // namespace mpiwhy::reporting
