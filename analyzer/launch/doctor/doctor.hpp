#pragma once

// What can be told of a program and a host before any job runs.

#include <filesystem>
#include <string>
#include <vector>

namespace mpiwhy::launch {

// What can be told of a program's MPI without running it.
struct LinkedMpi {
  enum class Kind {
    shared,
    built_in,  // linked statically, which no preloaded library can reach
    script,
    none,  // it may still load one while it runs
  };
  Kind kind = Kind::none;
  std::string soname;
  std::string path;  // empty if the loader cannot find it in this environment
};

// Throws InputError for a file that is neither a program nor a script.
LinkedMpi linked_mpi(const std::filesystem::path& program);

struct HostCheck {
  std::string name;
  std::string result;  // begins with yes or no where that applies, and says what is lost without it
};

// Which of the recorder's measurements this host allows.
std::vector<HostCheck> check_host();

}  // namespace mpiwhy::launch
