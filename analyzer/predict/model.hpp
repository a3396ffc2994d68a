#pragma once

#include "analyzer/predict/simulation.hpp"
#include "analyzer/study/study.hpp"

namespace mpiwhy::predict {

// Figures for what the trace cannot show, from another trace or a benchmark's log.
struct Reference {
  std::string name;
  LinkFits links;
  bool over_tcp = false;
};

// Empty parts stay as they were.
struct Change {
  std::optional<double> bandwidth;  // the link's nominal rate, in bytes per second
  std::optional<double> latency;
  std::optional<Placement> placement;
};

struct Estimate {
  double likely = 0, low = 0, high = 0;
  bool cannot_tell = false;  // whether the hosts' links are what holds the data back
  // What `likely` takes data to achieve between hosts, in bytes per second; empty if unknown or without
  // limit.
  std::optional<double> achieved_rate;
};

// The machine that a run was traced on, with the links that its report gives.
class Model {
 public:
  Model(const Study& study, const Run& run, const std::optional<Reference>& reference);

  // The wall time, plus the difference between the simulations with and without the change.
  double predict(const Change& change) const;
  Estimate estimate(const Change& change) const;

  std::optional<double> achieved_rate(const Change& change) const;

  // By how many seconds the simulation of the run as it was misses the measured time.
  double misfit() const;
  const Machine& machine() const { return machine_; }
  // What was not measured in the trace and matters for `change`.
  std::vector<std::string> assumptions(const Change& change) const;

 private:
  struct Assumption {
    bool of_network;
    bool of_latency;
    std::string text;
  };

  Link link_from(const LinkFit& own, const std::optional<Reference>& reference, bool network);
  void lower_assumed_latency();
  double payload_rate_on(double rate) const;
  Change likely_effect_of(const Change& change) const;
  Machine machine_after(const Change& change) const;
  double wall_on(const Machine& changed, bool has_new_rate) const;
  double least_wall() const;
  bool may_not_be_the_links(const Change& change) const;

  const Run& run_;
  bool over_tcp_;
  double payload_share_;
  const Graph& graph_;
  std::vector<Assumption> assumptions_;
  Machine machine_;
  Simulation same_placement_;
  Efforts efforts_;
  double simulated_as_traced_ = 0;
};

}  // namespace mpiwhy::predict
