#pragma once

// The lines that say which benchmark a table belongs to.

#include "formats/logs/line.hpp"

namespace mpiwhy::formats::logs {

// The benchmark that this title or command line starts; empty for other lines.
std::optional<Benchmark> benchmark_started_by(const Line& line, const Benchmark& previous);

// Notes the processes, pairs or mode that a line below the title gives. False for other lines.
bool add_details(const Line& line, Benchmark& benchmark);

}  // namespace mpiwhy::formats::logs
