#pragma once

// How one run's functions differ from `factor` times another's.

#include "analyzer/model/run.hpp"

namespace mpiwhy::compare {

// Those that take longer, by how much, most first. None unless both runs have a profile.
std::vector<CodeShare> slower_functions(const Run& run, const Run& base, double factor);

// Whether a few of them make up most of `seconds`.
bool explains_most(std::span<const CodeShare> slower, double seconds);

// Whether the first of them grew clearly more than the rest of the program, which slower cores cannot
// explain.
bool grows_unevenly(std::span<const CodeShare> slower, const Run& base, double factor);

// "The time in BLAS and LAPACK is 2.1 s longer."
std::string more_by_kind(const Run& run, const Run& base, double factor);

// The path of the function's library, if `base` did not load that very file.
std::optional<std::string> changed_library(const Run& run, const Run& base, const CodeShare& function);

}  // namespace mpiwhy::compare
