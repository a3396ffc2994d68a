#pragma once

#include "analyzer/model/hang.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

// Who waits for whom, at which lines.
Sentences sentences_for(const Run& run, const Hang& hang);
// "a deadlock of ranks 0 and 1"
std::string phrase_of(const Hang& hang);

// For a run that has Cause::hang.
Finding hang_finding(const Run& run);

// "computing in solve", "asleep in read on /data/in, called from load"; or "outside MPI" without samples.
std::string place_outside_mpi(const Run& run, const RankFigures& rank);

}  // namespace mpiwhy::wording
