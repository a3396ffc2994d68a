#pragma once

// The traces of one side of a comparison.

#include "analyzer/compare/same_work.hpp"

namespace mpiwhy::compare {

bool is_same_data(const Run& a, const Run& b);

// Without copies, runs that did other work and, if any finished, those that did not.
std::vector<Run> true_repeats(std::vector<Run> runs, const WorkRules& rules,
                              std::vector<std::string>& warnings);

// Warns of those that ran on another layout than the first.
std::vector<double> walls_of(const std::vector<Run>& runs, std::vector<std::string>& warnings);

}  // namespace mpiwhy::compare
