#pragma once

#include <functional>
#include <string>

namespace mpiwhy::interposer {

struct Attempt {
  bool failed = false;
  std::string text;  // what the step returned, or why it failed
};

struct Stalled {};

// Runs a step in a child, so that even a crash is reported. The job waits for this process, so a child that
// has not run at all for too long is left behind, and Stalled is thrown.
Attempt attempt(const std::function<std::string()>& step);

}  // namespace mpiwhy::interposer
