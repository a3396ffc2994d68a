#pragma once

// The value of Open MPI's --map-by, such as ppr:2:socket:PE=4,OVERSUBSCRIBE.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mpiwhy::launch {

struct Mapping {
  explicit Mapping(std::string_view text);

  // Version 4 parts the modifiers by commas, and version 5 by colons.
  std::string text(char separator) const;
  std::optional<std::uint32_t> cores_per_rank() const;
  // Whether it says more than how many ranks a host gets.
  bool shapes_hosts() const;
  // Adds those of the user's modifiers that its own do not overrule. False if some were overruled.
  bool inherit(const Mapping& users);

  std::string policy;  // "ppr:2:socket"
  std::vector<std::string> modifiers;
};

}  // namespace mpiwhy::launch
