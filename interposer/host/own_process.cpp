#include "interposer/host/own_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "interposer/host/system.hpp"

// The sanitizers' clone() takes every new process for a fork.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __clone(int (*body)(void*), void* stack, int flags, void* argument, ...);

namespace mpiwhy::interposer {
namespace {

struct Spawning {
  char* const* arguments;
  char* const* environment;
  int output;
  bool stays;
  bool is_silent;
};

// Returns the error of starting the program, as this process's exit status.
int be_the_parent(void* data) {
  const auto& spawning = *static_cast<const Spawning*>(data);
  pid_t child = 0;
  // In a table of our own, the pipe may have the number of a standard stream.
  const int output =
      spawning.output > STDERR_FILENO ? spawning.output : dup2(spawning.output, STDERR_FILENO + 1);
  if (spawning.is_silent) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const int error = dup2(output, STDOUT_FILENO) < 0
                        ? errno
                        : posix_spawn(&child, spawning.arguments[0], nullptr, nullptr, spawning.arguments,
                                      spawning.environment);
  if (error == 0 && spawning.stays) waitpid(child, nullptr, 0);
  return error;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

}  // namespace

bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return is_subreaper != 0 || getpid() == 1;
}

// The program's parent is a process that sends no signal when it ends, and that wait() therefore does not
// see. It must not exec, which would undo that. It ends at once, unless the orphan would then fall to the
// application.
int OwnProcess::start() const {
  const std::vector<char*> arguments = pointers_to(command), variables = pointers_to(environment);
  Spawning spawning{arguments.data(), variables.data(), output, adopts_orphans(), is_silent};
  std::vector<std::max_align_t> stack(4096);
  const pid_t parent = __clone(be_the_parent, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &spawning);
  int status = 0;
  rusage usage{};
  if (parent < 0 || wait4(parent, &status, __WALL, &usage) < 0) return errno;
  own_children_cpu_ns += cpu_ns_in(usage);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

std::vector<std::string> variables_named(std::initializer_list<const char*> names) {
  std::vector<std::string> found;
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) found.push_back(std::string(name) + '=' + value);
  }
  return found;
}

}  // namespace mpiwhy::interposer
