#include "analyzer/launch/installation.hpp"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace mpiwhy::launch {

namespace fs = std::filesystem;

fs::path preload_library() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libmpiwhy.so";
}

fs::path private_library_folder() { return preload_library().parent_path() / "mpiwhy"; }

std::optional<fs::path> find_program(const std::string& name) {
  std::error_code absent;
  if (name.find('/') != std::string::npos)
    return fs::exists(name, absent) ? std::optional(name) : std::nullopt;
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path ? search_path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder) / name;
    if (fs::is_regular_file(candidate, absent) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

}  // namespace mpiwhy::launch
