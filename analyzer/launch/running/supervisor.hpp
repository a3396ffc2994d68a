#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/launch/variables.hpp"

namespace mpiwhy::launch {

struct Invocation {
  std::vector<std::string> words;
  std::string folder;  // empty for this process's own
  Variables variables;
};

struct Outcome {
  std::string failure;  // "ended with status 3"; empty if all went well
  double seconds = 0;
};

// Runs jobs. From its construction on, an interrupt ends the job and not this process.
// Make it before any thread, which would take the signals otherwise.
class Supervisor {
 public:
  Supervisor();

  // The job's output is added to `log`. If this process reads a file, each job reads it from its start.
  Outcome run(Invocation invocation, const std::string& log, std::optional<double> time_limit);
  // The same for several at once.
  std::vector<Outcome> run_together(std::vector<Invocation> invocations, const std::string& log,
                                    std::optional<double> time_limit);

  // The signal that asked to stop, or 0.
  int interruption();

 private:
  void wait_for_signal(double seconds);

  sigset_t watched_{}, earlier_{};
  int interruption_ = 0;
};

}  // namespace mpiwhy::launch
