#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/cli/usage_error.hpp"

namespace mpiwhy::commands {

inline constexpr int exit_done = 0;
inline constexpr int exit_fault_found = 1;
inline constexpr int exit_bad_input = 2;

using cli::UsageError;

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
