#pragma once

#include <vector>

#include "analyzer/launch/variables.hpp"

namespace mpiwhy::launch {

// Replaces this process by the command, with the library preloaded and the variables set, so that signals and
// the exit status are the command's own. Throws if it cannot.
[[noreturn]] void run_recorded(const std::vector<std::string>& words, const Variables& settings);

}  // namespace mpiwhy::launch
