#pragma once

// What the rules conclude, before it is put into words.

#include "analyzer/model/evidence.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/model/windows.hpp"

namespace mpiwhy {

// The seconds of a cause that one reason explains.
struct Explanation {
  std::optional<Reason> reason;  // empty where the evidence does not settle it
  double seconds = 0;
  Basis basis = Basis::measured;
  std::vector<Rank> ranks;
  evidence::Any evidence;
  std::vector<CodeShare> code;
  std::vector<Remedy> remedies;  // the first is the advice; `tune` tries the others if that fails
  PlaceShares places;            // only their proportions count; if empty, those of its cause

  // A remedy that saves nothing is left out, and an assumed figure promises nothing.
  void offer(std::optional<Remedy> remedy, Saving saving) {
    if (!remedy || saving.at_most <= 0) return;
    if (basis == Basis::assumed) saving.promised.reset();
    if (remedy->fix) remedy->fix->saving = saving;
    remedies.push_back(std::move(*remedy));
  }
  // One that saves all of `seconds`.
  void offer(std::optional<Remedy> remedy) { offer(std::move(remedy), Saving::of(seconds)); }
};
using Explanations = std::vector<Explanation>;

inline double seconds_of(std::span<const Explanation> explanations) {
  double total = 0;
  for (const Explanation& one : explanations) total += one.seconds;
  return total;
}

// A cause that is worth a finding.
struct Loss {
  Cause cause{};
  double seconds = 0;
  Basis basis = Basis::measured;
  Explanations explanations;     // at least one, the largest first; they sum to `seconds`
  std::optional<Interval> when;  // empty for the whole run
};

}  // namespace mpiwhy
