#include "interposer/core/conversion.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace mpiwhy::interposer {

bool Conversion::start(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  // Nothing else is passed on: no preloaded library, and no debuginfod server to ask over the network.
  std::string library_path = "LD_LIBRARY_PATH=" + variable("LD_LIBRARY_PATH");
  char* const environment[] = {library_path.data(), nullptr};

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  running_.adopt(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environment);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  // It forks and exits at once, so the application's own wait() never meets a child of ours.
  while (error == 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  errno = error;
  return started_ = error == 0;
}

void Conversion::wait_for_own_part() const {
  char byte = 0;
  while (running_.still_ours() && read(running_.descriptor(), &byte, 1) < 0 && errno == EINTR) {
  }
}

}  // namespace mpiwhy::interposer
