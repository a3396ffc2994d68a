#pragma once

// A sweep's run has a note of its command from the moment it starts, so that the sweep can go on later.
//
// The folder may be mailed, so the note has the screened command. A digest stands for the rest. Its key stays
// in the user's home, since anyone could try passwords against a plain one.

#include <string>

#include "analyzer/launch/job_command.hpp"

namespace mpiwhy::experiments {

std::string note_for(const launch::JobCommand& job);

enum class Noted : std::uint8_t {
  no_note,  // the text is somebody else's
  other_command,
  same_command,
  same_in_full,          // by a release up to 0.2.0, with its secrets
  same_as_far_as_shown,  // under another key
};
Noted noted_in(const std::string& text, const launch::JobCommand& job);

}  // namespace mpiwhy::experiments
