#pragma once

#include <filesystem>
#include <string>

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

}  // namespace mpiwhy::launch
