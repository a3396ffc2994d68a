#pragma once

// Programs of ours that run beside the application, which neither hears of their end nor can wait for them.

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace mpiwhy::interposer {

struct OwnProcess {
  std::vector<std::string> command;
  std::vector<std::string> environment;  // all of it: no preloaded library, and no debuginfod server
  int output = -1;                       // becomes its standard output
  bool is_silent = false;                // has no standard error

  // Returns the error, or 0. If the application adopts orphans, it returns only once the program has ended.
  int start() const;
};

bool adopts_orphans();

// What starting them has added to the CPU time of the application's children.
inline std::atomic<std::uint64_t> own_children_cpu_ns = 0;

// "NAME=value" for each that is set.
std::vector<std::string> variables_named(std::initializer_list<const char*> names);

}  // namespace mpiwhy::interposer
