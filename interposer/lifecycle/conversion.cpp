#include "interposer/lifecycle/conversion.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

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

// Returns the error of starting the converter, as this process's exit status.
int be_the_parent(void* data) {
  const auto& spawning = *static_cast<const Spawning*>(data);
  pid_t child = 0;
  if (spawning.is_silent) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const int error = dup2(spawning.output, STDOUT_FILENO) < 0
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

bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return is_subreaper != 0 || getpid() == 1;
}

// The converter's parent is a process that sends no signal when it ends, and that wait() therefore does not
// see. It must not exec, which would undo that. It ends at once, unless the orphan would then fall to the
// application.
int spawn_unseen(Spawning spawning) {
  std::vector<std::max_align_t> stack(4096);
  const pid_t parent = __clone(be_the_parent, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &spawning);
  int status = 0;
  if (parent < 0 || waitpid(parent, &status, __WALL) < 0) return errno;
  return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

}  // namespace

bool Conversion::start(const std::vector<std::string>& command) {
  // Nothing else is passed on: no preloaded library, and no debuginfod server to ask over the network.
  std::vector<std::string> settings;
  for (const char* name : {"LD_LIBRARY_PATH", "HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_THISSYSTEM"}) {
    if (const std::string value = variable(name); !value.empty()) settings.push_back(name + ('=' + value));
  }
  const std::vector<char*> arguments = pointers_to(command), environment = pointers_to(settings);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  running_.adopt(ends[0]);
  OwnedFile output;
  output.adopt(ends[1]);
  const int error = spawn_unseen(
      {arguments.data(), environment.data(), output.descriptor(), adopts_orphans(), !front->may_tell_user()});
  output.close();
  errno = error;
  return started_ = error == 0;
}

Conversion::End Conversion::wait_for_own_part() {
  if (!started_ || !running_.is_open()) return end_;
  char answer = 0;
  ssize_t bytes = -1;
  // Not read(), at which a cancelled thread would end.
  while (running_.still_ours() && (bytes = syscall(SYS_read, running_.descriptor(), &answer, 1)) < 0 &&
         errno == EINTR) {
  }
  running_.close();
  end_ = bytes == 0 || answer == 'n' ? End::no_outcome : End::done;
  return bytes == 0 ? End::died : end_;
}

}  // namespace mpiwhy::interposer
