#pragma once

// What the program's own use of MPI explains of its transfers.

#include "analyzer/model/concerned.hpp"
#include "analyzer/model/explanation.hpp"

namespace mpiwhy::rules {

// `found` tells the time of `cause` by what moves the data. A pattern takes its seconds from those that only
// name the size of the messages, or nothing: a fault of the network or of MPI's set-up stays one.
void add_call_patterns(const Run& run, Cause cause, Explanations& found);

// Of the calls at these places; empty if they are no loop that one call could replace.
std::optional<evidence::ManyCalls> many_calls_at(const Run& run,
                                                 const std::function<bool(std::uint32_t place)>& test);

}  // namespace mpiwhy::rules
