#pragma once

// A sweep's run has a note of its command from the moment it starts, so that the sweep can go on later.
// It has the screened command, and a digest for the rest and for --prepare.

#include <string>

#include "analyzer/launch/job_command.hpp"

namespace mpiwhy::experiments {

std::string note_for(const launch::JobCommand& job, const std::string& prepare);

enum class Noted : std::uint8_t {
  no_note,  // the text is somebody else's
  other_command,
  same_command,
  same_in_full,          // by a release up to 0.2.0, with its secrets
  same_as_far_as_shown,  // under another key
};
Noted noted_in(const std::string& text, const launch::JobCommand& job, const std::string& prepare);

}  // namespace mpiwhy::experiments
