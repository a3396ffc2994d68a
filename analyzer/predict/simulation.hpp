#pragma once

#include "analyzer/placement/placement.hpp"
#include "analyzer/predict/schedule.hpp"

namespace mpiwhy::predict {

struct Link {
  double latency = 0;    // seconds, one way
  double bandwidth = 0;  // of the payload, in bytes per second
  double burst = 0;      // the bytes that a shaped link lets through at once after a rest
};

struct Machine {
  Link network, local;
  Placement placement;
};

struct Simulated {
  double makespan = 0;  // until the last rank enters MPI_Finalize, since the trace's start
  double misfit = 0;    // the sum of the modelled calls' errors against their measured durations
};

// Runs a schedule in time order. Each host has one link out and one in, which its ranks' messages queue for.
// Computing keeps its measured time, and so does each call whose data stays within a host both on the machine
// that was traced and on the `other` one.
class Simulation {
 public:
  Simulation(const Schedule& schedule, const Placement& traced, const Placement& other);

  // On either of the two placements.
  Simulated run(const Machine& machine) const;

 private:
  friend class Simulator;
  const Schedule& schedule_;
  std::vector<bool> modelled_operations_;
  std::vector<bool> modelled_calls_;  // by node
  std::vector<float> own_cost_;       // by node: the least that a modelled call takes
};

}  // namespace mpiwhy::predict
