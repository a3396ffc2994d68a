#pragma once

// How the calls and bytes of two runs differ.

#include "analyzer/model/evidence.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::compare {

// The totals, and the functions whose calls changed most.
std::vector<Difference> traffic_differences(const Run& a, const Run& b);

inline bool is_communication(Cause cause) {
  return cause == Cause::network || cause == Cause::local_communication;
}

// Whether as many ranks have far more bytes or calls in `slower`, and lose time to communication for it.
bool has_costly_traffic(const Run& slower, const Run& faster);

// For runs of which one has that.
evidence::OtherTraffic traffic_against(const Run& run, const Run& other);

}  // namespace mpiwhy::compare
