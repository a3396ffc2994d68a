#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mpiwhy::formats::folder {

// The `stat` file of a process or a thread. Unlike `cmdline`, it holds no secret, and reading it does not
// wait for the process's memory.
struct ProcessStatus {
  int id = 0, parent = 0;
  std::string name;  // of its command, cut to 15 bytes by the kernel
  char state = 0;
  std::uint64_t threads = 0;
  std::uint64_t cpu_ticks = 0, started = 0;  // in the scheduler's ticks; the latter since the boot
  std::uint64_t cpu = 0;                     // where it ran last
};

// By its folder in /proc. Empty if it is gone or hidden.
std::optional<ProcessStatus> read_process_status(const std::string& folder);

}  // namespace mpiwhy::formats::folder
