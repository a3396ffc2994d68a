#pragma once

// Each kind of evidence has one `say`, in the header of its family. A kind without one does not compile.

#include "analyzer/model/explanation.hpp"
#include "analyzer/wording/commands.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy::wording {

using phrases::size, phrases::time;

// What a sentence is about. The run gives it the names of hosts, functions and settings.
struct Subject {
  const Run& run;
  const Job& job;
  const Explanation& found;
  const PlaceShares& places;  // they sum to its seconds

  // "Ranks 0-3 on node1"
  std::string who() const { return words::capitalized(phrases::ranks_on_hosts(run, found.ranks)); }
  const char* up_to() const { return found.ranks.size() == 1 ? "" : "up to "; }
  std::string functions(std::string_view opening) const {
    return phrases::functions(run, opening, found.code);
  }
  // Of the user's code that makes the calls or does the work.
  std::string line() const {
    const std::string text =
        places.empty()
            ? ""
            : phrases::source(places[0].through.caller.empty() ? places[0].caller : places[0].through);
    return text.empty() ? "the program" : text;
  }
  std::string omp_threads() const { return job.setting("OMP_NUM_THREADS").value_or("not set"); }

  bool has_remedy() const { return !found.remedies.empty(); }
  bool advises(Action action) const { return has_remedy() && found.remedies[0].action == action; }
  // The advised one, where there is any.
  std::string remedy() const { return spelled(run, found.remedies.at(0)); }
};

// For a cause that a trace without scheduler samples cannot tell from sleeping or from waiting for a CPU.
inline constexpr const char* record_to_settle =
    "This trace cannot tell computing from sleeping or waiting for a CPU; record the job with `mpiwhy "
    "record` to find out.";

inline Sentences say(const Subject&, const evidence::Remainder&) {
  return {"The trace does not show why.", "Look again once the rest is cured."};
}

}  // namespace mpiwhy::wording
