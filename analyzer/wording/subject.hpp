#pragma once

// Each kind of evidence has one `say`, in the header of its family. A kind without one does not compile.

#include "analyzer/model/explanation.hpp"
#include "analyzer/wording/cause_totals.hpp"
#include "analyzer/wording/commands.hpp"
#include "analyzer/wording/phrases.hpp"
#include "analyzer/wording/places.hpp"

namespace mpiwhy::wording {

using phrases::size, phrases::time;

// What is said of one reason. The first three are what everybody reads, so keep each sentence to about a
// line, and pass every name of the user's through the subject.
struct Statement {
  std::string heading;   // without a capital or a name, and under 48 characters
  std::string evidence;  // the one figure that shows it
  std::string advice;
  std::string more_evidence, more_advice;
  std::string singled_out;  // if that is not the ranks that have the loss
};

// What a sentence is about. The run gives it the names of hosts, functions and settings.
struct Subject {
  static constexpr const char* unknown_line = "the program";

  const Run& run;
  const Job& job;
  Cause cause;
  const Explanation& found;
  const PlaceShares& places;  // they sum to its seconds
  std::size_t name_width;

  std::string name(std::string_view text) const { return lines::shortened(text, name_width); }
  std::string host_of(Rank rank) const { return name(run.host_of(rank)); }
  std::string names(std::span<const std::string> all) const { return phrases::few_names(all, name_width); }
  // A command that is shortened would not run.
  std::string command(const std::string& text) const {
    constexpr std::size_t names_long = 6;
    return text.size() / names_long < name_width ? text : "what `--all` spells out";
  }

  // "ranks 0-3 on node1", "192 ranks on 12 hosts"
  std::string whom() const { return phrases::ranks_in_short(run, found.ranks, name_width); }
  std::string who() const { return words::capitalized(whom()); }
  const char* up_to() const { return found.ranks.size() == 1 ? "" : "up to "; }
  // "Ranks 0-3 on node1 spent up to 1.2 s"
  std::string spent(Time most) const { return fmt::format("{} spent {}{}", who(), up_to(), time(most)); }
  // For a reason that has no figure of its own.
  std::string with_figure(std::string_view sentence) const {
    return phrases::joined({figure_for(run, cause), sentence});
  }
  std::string functions(std::string_view opening) const {
    return phrases::functions(run, opening, found.code, name_width);
  }
  // Of the user's code that makes the calls or does the work.
  std::string line() const {
    const std::string text =
        places.empty()
            ? ""
            : phrases::source(places[0].through.caller.empty() ? places[0].caller : places[0].through,
                              name_width);
    return text.empty() ? unknown_line : text;
  }
  // "In solve (cg.c:4), send less", or "Send less" if the line is unknown.
  std::string in_line(std::string_view action) const {
    return line() == unknown_line ? words::capitalized(std::string(action))
                                  : fmt::format("In {}, {}", line(), action);
  }
  std::string omp_threads() const { return name(job.setting("OMP_NUM_THREADS").value_or("not set")); }

  bool has_remedy() const { return !found.remedies.empty(); }
  bool advises(Action action) const { return has_remedy() && found.remedies[0].action == action; }
  // The advised one, where there is any.
  std::string remedy() const { return command(spelled(run, found.remedies.at(0))); }
};

// For a cause that a trace without scheduler samples cannot tell from sleeping or from waiting for a CPU.
inline constexpr const char* record_to_settle =
    "This trace cannot tell computing from sleeping or waiting for a CPU; record the job with `mpiwhy "
    "record` to find out.";

inline Statement say(const Subject& it, const evidence::Remainder&) {
  return {std::string(words_of(it.cause).phrase), it.with_figure("The trace does not show why."),
          "Look again once the rest is cured."};
}

}  // namespace mpiwhy::wording
