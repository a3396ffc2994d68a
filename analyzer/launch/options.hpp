#pragma once

// A launcher's options, and the matter that each settles.

#include <optional>
#include <span>

#include "analyzer/launch/launcher.hpp"

namespace mpiwhy::launch {

namespace matter {
inline constexpr const char *binding = "binding", *mapping = "mapping", *hosts = "hosts",
                            *exports = "exports";
}

struct LauncherOption {
  std::vector<std::string> words;
  std::string matter;             // one of ours, or a variable's name; empty if no fix touches it
  bool has_joined_value = false;  // as in -n4

  std::string name() const;   // without its dashes
  std::string value() const;  // the last, if it has several
};

// Takes the options off the start of `words`, which leaves the program.
std::vector<LauncherOption> take_options(LauncherKind kind, std::span<const std::string>& words);

// Some variables settle what an option does.
std::string matter_of_variable(const std::string& name);

// How to spell a program that can be run here. Launchers also look in the working folder.
std::optional<std::string> as_program(const std::string& word);

}  // namespace mpiwhy::launch
