#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace mpiwhy {

// In the order in which the replay removes them.
enum class Cause {
  startup,
  shutdown,
  cpu_contention,
  blocked,
  mpi_io,
  network,
  local_communication,
  serialization,
  imbalance,
  compute
};

inline constexpr std::array all_causes = {
    Cause::startup,   Cause::shutdown, Cause::cpu_contention,      Cause::blocked,
    Cause::mpi_io,    Cause::network,  Cause::local_communication, Cause::serialization,
    Cause::imbalance, Cause::compute};

constexpr std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, all_causes.size()> names = {
      "startup",       "shutdown",  "cpu_contention", "blocked", "mpi_io", "network", "local_communication",
      "serialization", "imbalance", "compute"};
  return names[static_cast<std::size_t>(cause)];
}

// Seconds per cause; empty for a cause that the input cannot tell.
struct CauseSeconds {
  std::array<std::optional<double>, all_causes.size()> values;

  std::optional<double>& operator[](Cause cause) { return values[static_cast<std::size_t>(cause)]; }
  const std::optional<double>& operator[](Cause cause) const {
    return values[static_cast<std::size_t>(cause)];
  }
};

}  // namespace mpiwhy
