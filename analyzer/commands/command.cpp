#include "analyzer/commands/command.hpp"

#include <algorithm>

namespace mpiwhy::commands {
namespace {

std::vector<Command>& registry() {
  static std::vector<Command> commands;
  return commands;
}

}  // namespace

Registration::Registration(const Command& command) {
  auto& commands = registry();
  commands.insert(std::ranges::upper_bound(commands, command.position, {}, &Command::position), command);
}

std::span<const Command> registered_commands() { return registry(); }

}  // namespace mpiwhy::commands
