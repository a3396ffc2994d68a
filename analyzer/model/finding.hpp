#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/code.hpp"
#include "analyzer/model/fix.hpp"
#include "analyzer/model/places.hpp"
#include "analyzer/model/reason.hpp"
#include "formats/base/units.hpp"

namespace mpiwhy {

// A table of rates shows that a cause is there, but not its seconds. JSON has null for this.
inline constexpr double unknown_seconds = std::numeric_limits<double>::quiet_NaN();

// How a figure is known, the firmest first.
enum class Basis : std::uint8_t {
  measured,  // by a replay, or a count of samples
  modelled,  // by a fit to this trace
  assumed,   // from a constant
};
constexpr std::string_view name_of(Basis basis) {
  return basis == Basis::measured ? "measured" : basis == Basis::modelled ? "modelled" : "assumed";
}

// The share of a cause that one reason explains.
struct Part {
  std::optional<Reason> reason;  // empty where the evidence does not settle it
  double seconds = 0;
  Basis basis = Basis::measured;
  std::vector<Rank> ranks;
};

// A loss as answers give it.
struct Finding {
  Cause cause{};
  double seconds = 0;
  Basis basis = Basis::measured;
  std::vector<Part> parts;  // at least one, the largest first; they sum to `seconds`
  std::vector<Rank> ranks;
  std::string evidence;  // with the heading and the advice, at most six lines
  std::string advice;
  bool inferred = false;  // from timings alone, not measured in a trace
  std::vector<std::string> hosts;
  std::vector<CodeShare> code;                    // the functions that explain it, largest first
  std::optional<std::pair<double, double>> when;  // seconds since the start; empty for the whole run
  std::optional<Fix> fix;                         // of its parts, the one that saves most
  std::vector<Fix> other_fixes;                   // to try if that fails
  PlaceShares places;                             // of its seconds
  std::vector<std::string> processes;             // outside the job, that took its CPUs
  std::string heading;                            // "One rank works while 31 wait"; empty if inferred
  std::string singled_out;                        // "node3", "rank 0 on node1"; empty unless they are few
  // What the six lines have no room for: as people read it, reason by reason, and as scripts get it.
  std::string details;
  std::string further_evidence, further_advice;

  std::string whole_evidence() const { return evidence + further_evidence; }
  std::string whole_advice() const { return advice + further_advice; }
  // Whether its first reason is too small to stand for all of its seconds.
  bool is_mixed() const { return !parts.empty() && parts[0].seconds / seconds < 0.75; }
  std::optional<Reason> reason() const { return parts.empty() ? std::nullopt : parts[0].reason; }
  // "the network's bandwidth", "a slow host (node3)"; for a verdict, so no reason that is assumed.
  std::string phrase() const {
    const auto known = reason();
    const std::string what(known && parts[0].basis != Basis::assumed ? row_of(*known).phrase
                                                                     : words_of(cause).phrase);
    return singled_out.empty() ? what : what + " (" + singled_out + ')';
  }
};

// In the set-up of two runs: a lead, not a cause.
struct Difference {
  std::string kind;  // see docs/reference.md
  std::string name;
  std::optional<std::string> a, b;  // empty for a variable that was not set
};

}  // namespace mpiwhy
