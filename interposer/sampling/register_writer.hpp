#pragma once

#include <unistd.h>

#include "interposer/sampling/snapshots.hpp"
#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {

// Puts into a journal what the converter needs to find the addresses that a snapshot's instructions use.
class RegisterWriter {
 public:
  explicit RegisterWriter(Ring& ring) : ring_(ring) {}

  void write(const Snapshot& snapshot, std::uint32_t thread);

 private:
  Ring& ring_;
  const void* heap_ = sbrk(0);
  journal::GeneralRegisters written_{};
  bool has_timed_subnormals_ = false;
};

}  // namespace mpiwhy::interposer
