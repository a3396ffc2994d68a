#pragma once

// Starting a process that the program which this one becomes can never notice.

#include <functional>

namespace mpiwhy::launch {

// Not where an orphan would come back as our child, nor under a seccomp filter that may kill for a fork.
// `command_forks` says that the command must fork anyway.
bool may_detach(bool command_forks);

// Runs `body` in an orphan that has only standard error and `kept` open. It may fail to, in silence.
void detach(int kept, const std::function<void()>& body);

}  // namespace mpiwhy::launch
