#pragma once

#include <string>
#include <vector>

#include "analyzer/cli/progress.hpp"

namespace mpiwhy::cli {

struct FoundTraces {
  std::vector<std::string> traces;    // as `report` takes them; each once, however many ways lead to it
  std::vector<std::string> warnings;  // of folders that cannot be read
};

// Archives of any tool, and the journals of jobs that have none yet. Below the roots, a symbolic link is
// followed only if it leads straight to a trace, so that no link can lead through the whole file system.
// Throws InputError for a root that is neither a folder nor a trace.
FoundTraces find_traces(const std::vector<std::string>& roots, Progress& progress);

}  // namespace mpiwhy::cli
