#pragma once

#include "analyzer/rules/hang.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

Sentences sentences_for(const Run& run, const Hang& hang);

// "computing in solve", "asleep in read on /data/in, called from load"; or "outside MPI" without samples.
std::string place_outside_mpi(const Run& run, const RankFigures& rank);

}  // namespace mpiwhy::wording
