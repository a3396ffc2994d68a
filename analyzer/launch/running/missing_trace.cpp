#include "analyzer/launch/running/missing_trace.hpp"

#include <fmt/format.h>

#include "formats/journal/notes.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {

std::string why_no_trace(const RecordRole& role, const std::string& notes, const std::string& place) {
  using enum RecordRole::Kind;
  namespace note = formats::journal::notes;
  constexpr const char* no_call = "the recorder saw no call of MPI_Init";
  constexpr const char* options = "Some programs use MPI only with an option, such as OpenFOAM's -parallel";
  constexpr const char* inside = "put `mpiwhy record` directly before the program";
  const std::string lead = role.kind == as_rank ? "Rank 0 left no trace" : "No trace appeared in " + place;

  if (formats::text::contains(notes, note::init))
    return lead + ": MPI_Init was called, but the recording had not begun when the command ended.";
  const bool reached_rank = formats::text::contains(notes, note::rank);
  if (role.kind == as_rank || (reached_rank && !role.has_rank)) {
    return fmt::format("{}: {}. {}; `mpiwhy doctor PROGRAM` says whether one can be recorded.", lead, no_call,
                       options);
  }
  if (role.kind == around_launcher && !role.has_rank) {
    return fmt::format(
        "{}: no rank on this host loaded the recorder. If ranks ran here, the launcher dropped LD_PRELOAD: "
        "{}.",
        lead, inside);
  }
  return fmt::format("{}: {} on this host. {}. If a launcher or script dropped LD_PRELOAD, {}.", lead,
                     no_call, options, inside);
}

}  // namespace mpiwhy::launch
