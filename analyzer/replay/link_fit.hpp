#pragma once

#include <optional>

#include "analyzer/replay/traffic.hpp"

namespace mpiwhy {

// What the trace's own messages show of a kind of link. Either figure may be beyond them.
struct LinkFit {
  std::optional<double> latency;  // seconds, one way
  std::optional<double>
      bandwidth;                   // bytes per second in one direction, shared by the ranks that use the link
  double least_latency = 0;        // of the quickest tenth
  std::optional<double> achieved;  // bytes per second, with no allowance for latency
};

struct LinkFits {
  LinkFit local, network;
};

// A flight is never shorter than the link needs, and often longer: the receiver comes late, or lacks a CPU.
// So the fit looks at the quick ones. All workers get the same fits.
LinkFits fit_links(Exchange& exchange, const Traffic& traffic);

}  // namespace mpiwhy
