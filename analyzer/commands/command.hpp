#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mpiwhy::commands {

inline constexpr int exit_done = 0;
inline constexpr int exit_fault_found = 1;
inline constexpr int exit_bad_input = 2;

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Command {
  int position;  // in `mpiwhy --help`
  std::string_view name;
  std::string_view summary;
  int (*run)(const std::vector<std::string>& arguments);
};

// Each command's file holds one of these, so that a build has the commands whose files it compiled.
struct Registration {
  explicit Registration(const Command& command);
};

std::span<const Command> registered_commands();

}  // namespace mpiwhy::commands
