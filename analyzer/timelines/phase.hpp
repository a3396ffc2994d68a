#pragma once

// The replay covers the working phase: from the end of MPI_Init to the start of MPI_Finalize.

#include "analyzer/timelines/timeline.hpp"

namespace mpiwhy {

// Notes the times of `init` and `finalize` (either may be no_call), and narrows the threads to the calls
// between them.
void keep_working_phase(Timeline& timeline, CallIndex init, CallIndex finalize);

// Ends the working phase at `end`, dropping later calls and what they began or completed.
void clip(Timeline& timeline, Time end);

}  // namespace mpiwhy
