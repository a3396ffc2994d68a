#pragma once

#include <string>
#include <vector>

#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {

// The conversion of this rank's journals. It runs in a process of its own, so that neither its memory, its
// libraries nor a crash can touch the application, which goes on with what it does after MPI_Finalize.
class Conversion {
 public:
  enum class End : std::uint8_t { done, no_outcome, died };

  // `command` is mpiwhy-convert and its arguments. False, with errno set, if that cannot be run.
  bool start(const std::vector<std::string>& command);
  // There will be no outcome if the conversion never began, or the storage does not answer. Only the first
  // call tells of a death.
  End wait_for_own_part();
  bool has_started() const { return started_; }

 private:
  bool started_ = false;
  End end_ = End::no_outcome;
  OwnedFile running_;  // a pipe that the converter holds open
};

}  // namespace mpiwhy::interposer
