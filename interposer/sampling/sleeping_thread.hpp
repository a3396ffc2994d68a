#pragma once

#include <optional>
#include <string>

#include "formats/journal/items.hpp"

namespace mpiwhy::interposer {

struct Sleeper {
  formats::archive::Doing doing;
  std::string system_call;
  std::string subject;  // a file, or the name of a child process
  formats::journal::Registers registers;
};

// Asks the kernel where a thread of this process sleeps, which does not disturb it. Empty if it is awake.
std::optional<Sleeper> look_at_sleeper(int thread);

}  // namespace mpiwhy::interposer
