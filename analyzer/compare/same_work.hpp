#pragma once

// Whether runs did the same work, as far as their calls show.
//
// A loop of the program shows as calls that repeat through a part of the run. If one is made more often in
// one run, the work differs, unless an outer loop around it made as many steps in both: a solver may need
// more iterations for the same time steps, and the same data may go in fewer messages.

#include <span>

#include "analyzer/model/run.hpp"

namespace mpiwhy::compare {

struct WorkRules {
  bool assumed_same = false;        // the user says so
  bool weak = false;                // the work may grow with the ranks
  bool may_compute_faster = false;  // a fix may have changed the cores' speed
};

// What differs, as a clause: "a sent 200 kB, and b 100 kB".
using WorkDifference = std::optional<std::string>;

// For runs that may differ in any other way.
WorkDifference difference_in_steps(const Run& a, const Run& b, const WorkRules& rules);

// For runs of one job. On as many ranks, their calls and bytes must agree too. Where no loop shows,
// the computing must not be far less than any gain allows.
WorkDifference difference_in_work(const Run& a, const Run& b, const WorkRules& rules);

// For each run, how it differs from those that count. Of the groups that agree, that with the most computing
// counts: neither many runs that found their work done, nor one odd run, outweigh the rest.
std::vector<WorkDifference> differences_in_work(std::span<const Run* const> runs, const WorkRules& rules);

// A warning.
std::string left_out_for(const Run& run, const std::string& difference);

inline constexpr const char* same_work_hint =
    "If the work is the same and only such counts vary, add --assume-same-work.";

// Those that move data or synchronize, and their sum. Polls and queries come as often as time allows.
std::map<std::string, FunctionFigures> communicating_functions(const Run& run);
FunctionFigures communication_of(const Run& run);

}  // namespace mpiwhy::compare
