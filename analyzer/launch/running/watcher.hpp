#pragma once

// `record` becomes the command, so another process must say afterwards that there is no trace. That watcher
// is no child of the command, is in a session of its own, and keeps only standard error open. It leaves as
// soon as the recorder speaks for itself.

#include <sys/types.h>

#include <optional>

#include "analyzer/launch/running/missing_trace.hpp"

namespace mpiwhy::launch {

struct Watcher {
  pid_t id;
  std::string notes;  // the value of the variable of formats/journal/notes.hpp
};

// Watches this process. None where that could harm the command or keep it waiting, or where another does it.
std::optional<Watcher> start_watcher(const RecordRole& role, const std::string& output);

}  // namespace mpiwhy::launch
