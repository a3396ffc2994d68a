#pragma once

#include "analyzer/model/fix.hpp"
#include "analyzer/model/job.hpp"

namespace mpiwhy::launch {

inline constexpr std::string_view mca_prefix = "OMPI_MCA_";

// What a launcher can be asked for, and the values that go with it.
enum class LaunchSetting {
  bind_to_cores,
  unbind,
  physical_cores,              // ranks per host
  cores_per_rank,              // count, ranks per host
  ranks,                       // count
  host_count,                  // count
  hosts,                       // names with commas; and the same with ":RANKS" after each
  ranks_per_host,              // count
  consecutive_ranks_together,  // count per host
  spread_over_sockets,         // ranks per socket
  one_host,                    // ranks
  gpu_for_each_rank,
  ranks_per_gpu,           // count
  set_variable,            // name, value
  set_open_mpi_parameter,  // name, value
};

struct Launcher {
  LauncherKind kind{};
  MpiFamily mpi{};

  std::string_view program() const;
  // None where it has no way to, or is unknown.
  std::vector<std::string> arguments(LaunchSetting setting, std::string_view first = "",
                                     std::string_view second = "") const;
  // These add to a fix. False if the launcher has no way to.
  bool ask(Fix& fix, LaunchSetting setting, std::string_view first = "", std::string_view second = "") const;
  void set(Fix& fix, const std::string& name, const std::string& value) const;
};

}  // namespace mpiwhy::launch
