#include "analyzer/launch/running/detach.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "formats/folder/listing.hpp"

namespace mpiwhy::launch {
namespace {

// -1 if the process or the kernel does not tell.
int status_field(const std::string& process, const std::string& label) {
  std::ifstream status("/proc/" + process + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return std::atoi(line.c_str() + label.size());
  }
  return -1;
}

// A filter cannot be read. But one that our parent has too, as in any container, let it start us.
bool filters_allow_fork() {
  if (status_field("self", "Seccomp:") <= 0) return true;
  const int filters = status_field("self", "Seccomp_filters:");
  const std::string parent = std::to_string(status_field("self", "PPid:"));
  return filters > 0 && filters == status_field(parent, "Seccomp_filters:");
}

// After `unshare --pid`, the first child is the new namespace's init, and no other can start once it has
// ended.
bool children_share_namespace() {
  std::error_code absent;
  const std::filesystem::path childrens = "/proc/self/ns/pid_for_children";
  return !is_symlink(childrens, absent) ||
         read_symlink(childrens, absent) == std::filesystem::read_symlink("/proc/self/ns/pid", absent);
}

void close_all_but(int kept) {
  for (const std::string& name : formats::folder::list_folder("/proc/self/fd")) {
    const int descriptor = std::stoi(name);
    if (descriptor != kept && descriptor != STDERR_FILENO) close(descriptor);
  }
}

}  // namespace

bool may_detach(bool command_forks) {
  if (!command_forks && !filters_allow_fork()) return false;
  int is_subreaper = 0;
  // Another namespace's /proc has other ids.
  return getpid() != 1 && status_field("self", "Pid:") == getpid() && children_share_namespace() &&
         prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper == 0;
}

void detach(int kept, const std::function<void()>& body) {
  // Unlike fork's, this child raises no SIGCHLD, which could stay pending for the command.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (child != 0) {
    while (child > 0 && waitpid(child, nullptr, __WALL) < 0 && errno == EINTR) continue;
    return;
  }
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  try {
    if (setsid() >= 0 && fork() == 0) {
      close_all_but(kept);
      body();
    }
  } catch (...) {
    // Nothing may return into the code that starts the command.
  }
  _exit(0);
}

}  // namespace mpiwhy::launch
