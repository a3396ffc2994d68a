#pragma once

#include <map>
#include <string>
#include <vector>

namespace mpiwhy {

// Warnings for settings that are a near miss of a real one, or meant for another MPI than `family`.
std::vector<std::string> doubtful_settings(const std::map<std::string, std::string>& settings,
                                           std::string_view family);

}  // namespace mpiwhy
