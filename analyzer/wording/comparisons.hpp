#pragma once

// What `diff` and `scaling` put around a finding's own sentences.

#include "analyzer/model/evidence.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::wording {

// These two end in a space.
std::string costs_in_both(double in_a, double in_b, bool b_is_slower);
std::string against_perfect_scaling(double computing, double lost, std::string_view base_layout);

std::string does_not_shrink(double in_base, std::string_view base_layout);

// On what makes up for a cause that is larger than `total`; empty if it is not.
std::string offset_to(Cause cause, const CauseSeconds& excess, double total);

// "sends 41.4 GB, against 400 MB"
std::string phrase_of(const evidence::OtherTraffic& seen);
// Puts the cure for that before the finding's own advice, which takes the traffic as given.
void advise_on_traffic(const evidence::OtherTraffic& seen, Finding& finding);

// "A host is worth about 1.5 of its 2 ranks."
std::string host_worth(const Run& run, double worth);

}  // namespace mpiwhy::wording
