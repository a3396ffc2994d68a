#pragma once

#include "analyzer/model/job.hpp"

namespace mpiwhy::launch {

// What a launcher can be asked for, and the values that go with it.
enum class Wish {
  bind_to_cores,
  cores_per_rank,              // count
  ranks_per_host,              // count
  consecutive_ranks_together,  // count per host
  set_variable,                // name, value
  set_open_mpi_parameter,      // name, value
  avoid_hosts,                 // their names, joined by commas
  quickest_start,
};

struct Launcher {
  LauncherKind kind{};
  MpiFamily mpi{};

  std::string_view program() const;
  // None where it has no way to, or is unknown.
  std::vector<std::string> arguments(Wish wish, std::string_view first = "",
                                     std::string_view second = "") const;
};

}  // namespace mpiwhy::launch
