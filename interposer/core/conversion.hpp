#pragma once

#include <string>
#include <vector>

#include "interposer/core/own_thread.hpp"
#include "interposer/core/system.hpp"

namespace mpiwhy::interposer {

// The conversion of this rank's journals. It runs in a process of its own, so that neither its memory, its
// libraries nor a crash can touch the application, which goes on with what it does after MPI_Finalize.
class Conversion {
 public:
  // `command` is mpiwhy-convert and its arguments. False, with errno set, if that cannot be run.
  bool start(const std::vector<std::string>& command, const Undisturbed&);
  // False if there is no point in waiting for the archive: the conversion never began, or the storage does
  // not answer.
  bool wait_for_own_part();
  bool has_started() const { return started_; }

 private:
  bool started_ = false;
  bool stalled_ = false;
  OwnedFile running_;  // a pipe that the converter holds open
};

}  // namespace mpiwhy::interposer
