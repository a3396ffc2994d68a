#pragma once

#include <map>
#include <string>
#include <vector>

namespace mpiwhy::launch {

using Variables = std::map<std::string, std::string>;

// Replaces this process by the command, with the library preloaded and the variables set, so that signals and
// the exit status are the command's own. Throws if it cannot.
[[noreturn]] void run_recorded(std::vector<std::string> command, Variables variables);

// Open MPI's mpirun passes a variable to other hosts only when asked to with -x. This adds that to each of
// the command's programs, and adds `library` to an LD_PRELOAD that the command sets itself.
std::vector<std::string> with_exports(const std::vector<std::string>& mpirun,
                                      const std::vector<std::string>& names, const std::string& library);

}  // namespace mpiwhy::launch
