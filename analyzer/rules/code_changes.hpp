#pragma once

// How one profile's functions differ from `factor` times another's.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Those that take longer, by how much, most first.
std::vector<CodeShare> grown_code(std::span<const FunctionSpread> run, std::span<const FunctionSpread> base,
                                  double factor);

// The same for the busiest rank against the mean one.
std::vector<CodeShare> busiest_ranks_extra_code(const Run& run, double factor = 1);

// The kind that grew most, and by how much.
std::pair<CodeKind, double> grown_kind(const Run& run, const Run& base, double factor);

// The path of the function's library or program, if `base` did not load that very file.
std::optional<std::string> changed_file(const Run& run, const Run& base, const CodeShare& function);

}  // namespace mpiwhy
