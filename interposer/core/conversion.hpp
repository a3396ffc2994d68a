#pragma once

#include <string>
#include <vector>

#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {

// The conversion of this rank's journals. It runs in a process of its own, so that neither its memory, its
// libraries nor a crash can touch the application, which goes on with what it does after MPI_Finalize.
class Conversion {
 public:
  // `command` is mpiwhy-convert and its arguments. False, with errno set, if that cannot be run.
  bool start(const std::vector<std::string>& command);
  void wait_for_own_part() const;
  bool has_started() const { return started_; }

 private:
  bool started_ = false;
  OwnedFile running_;  // a pipe that the converter holds open
};

}  // namespace mpiwhy::interposer
