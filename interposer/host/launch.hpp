#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mpiwhy::interposer {

// What the launcher says about this process. Read it before MPI_Init, which may set the same variables.
struct Launch {
  std::string launcher = "none";
  std::int64_t rank = 0;
  std::int64_t ranks = 1;
  std::string job;  // the same in all ranks of one job and in no other; empty if the launcher is unknown
  bool several_programs = false;
  std::int64_t ranks_on_host = 1;          // at most
  bool speaks_for_host = true;             // false if a rank of its host is known to come before it
  std::optional<std::int64_t> started_ns;  // on the monotonic clock, if the launcher is on this host
};

Launch read_launch();

// The work folder of the nearest ancestor that is being recorded itself; empty if there is none.
std::string work_folder_of_starter();

}  // namespace mpiwhy::interposer
