#pragma once

#include <span>

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Of a run that is measured but for its files. `calls` are all ranks', and `strings` the trace's.
std::vector<FileShare> file_shares_of(const Run& run, std::span<const FileCalls> calls,
                                      std::span<const std::string> strings, double scale);

}  // namespace mpiwhy
