#pragma once

// What `diff` and `scaling` say beside their findings, which have no line to spare.

#include "analyzer/model/evidence.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/run.hpp"

namespace mpiwhy::wording {

// "3.2 times as long", for a change of 2.2. As a percentage it would pass for a share.
std::string times_as_long(double change);

// "1.09 s, against 1.40 s at 1x1; perfect scaling would give 0.70 s"
std::string against_perfect_scaling(double own, double lost, double in_base, std::string_view base_layout);

// On what makes up for the `losses`, where they are more than the `total` difference; else empty.
std::string on_offset(const CauseSeconds& excess, double losses, double total);

// What people read for a difference's kind and values, which are names for scripts.
struct DifferenceWords {
  std::string kind, name, a, b;
};
DifferenceWords in_words(const Difference& difference);

// "sends 41.4 GB, against 400 MB"
std::string phrase_of(const evidence::OtherTraffic& seen);
// Puts the cure for that in place of the finding's own advice, which takes the traffic as given.
void advise_on_traffic(const evidence::OtherTraffic& seen, Finding& finding);

// "A host is worth about 1.5 of its 2 ranks."
std::string host_worth(const Run& run, double worth);

}  // namespace mpiwhy::wording
