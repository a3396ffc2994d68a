#pragma once

#include <string>
#include <vector>

namespace mpiwhy::launch {

struct HostCheck {
  std::string name;
  std::string result;  // begins with yes or no where that applies, and says what is lost without it
};

// Which of the recorder's measurements this host allows.
std::vector<HostCheck> check_host();

}  // namespace mpiwhy::launch
