#pragma once

#include "analyzer/causes/run.hpp"

namespace mpiwhy::compare {

struct Difference {
  std::string kind;  // placement, binding, launcher, library, transport, environment or hardware
  std::string name;
  std::optional<std::string> a, b;  // empty for a variable that was not set
};

// What both traces recorded of their set-up, and differs.
std::vector<Difference> differences_of(const Run& a, const Run& b);

// By host: its name, and its ranks in words.
std::vector<std::pair<std::string, std::string>> rank_map_of(const Run& run);

}  // namespace mpiwhy::compare
