#include "analyzer/launch/running/supervisor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::launch {
namespace {

// A launcher needs a few seconds to end its ranks on other hosts.
constexpr double time_to_clean_up = 15;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// In a process group of its own, so that wrappers around the launcher end with it.
[[noreturn]] void become_job(char* const* words, const char* folder, char** variables, int log,
                             const sigset_t& mask) {
  constexpr int not_found = 127;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  struct stat input {};
  const bool reads_file = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
  // Opened anew, it gives each job a position of its own. After `su` that may be forbidden.
  if (const int own = open(reads_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC); own >= 0)
    dup2(own, STDIN_FILENO);
  else
    lseek(STDIN_FILENO, 0, SEEK_SET);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  environ = variables;
  const bool is_there = *folder == '\0' || chdir(folder) == 0;
  if (is_there) execvp(words[0], words);
  std::perror(is_there ? words[0] : folder);
  _exit(not_found);
}

// Negative if it fails.
pid_t start(Invocation& invocation, int log, const sigset_t& mask) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : invocation.variables)
    assignments.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> arguments = for_exec(invocation.words), variables = for_exec(assignments);
  const pid_t job = fork();
  if (job == 0) become_job(arguments.data(), invocation.folder.c_str(), variables.data(), log, mask);
  if (job > 0) setpgid(job, job);
  return job;
}

std::string failure_of(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return status == 0 ? "" : fmt::format("ended with status {}", WEXITSTATUS(status));
}

using Running = std::map<pid_t, Outcome*>;

// All at once. A wrapper may end before its launcher has ended the ranks, so it is the groups that count.
void stop(Running left) {
  for (const auto& [job, outcome] : left) kill(-job, SIGTERM);
  for (const double end = now() + time_to_clean_up; !left.empty() && now() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    std::erase_if(left, [](const auto& job) {
      waitpid(job.first, nullptr, WNOHANG);
      return kill(-job.first, 0) != 0;
    });
  }
  for (const auto& [job, outcome] : left) kill(-job, SIGKILL);
  for (const auto& [job, outcome] : left) waitpid(job, nullptr, 0);
}

}  // namespace

Supervisor::Supervisor() {
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&watched_);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM}) sigaddset(&watched_, signal);
  struct sigaction on_hang_up {};
  sigaction(SIGHUP, nullptr, &on_hang_up);
  if (on_hang_up.sa_handler != SIG_IGN) sigaddset(&watched_, SIGHUP);  // not under nohup
  sigprocmask(SIG_BLOCK, &watched_, &earlier_);
}

void Supervisor::wait_for_signal(double seconds) {
  const timespec patience{0, std::lround(seconds * 1e9)};
  const int signal = sigtimedwait(&watched_, nullptr, &patience);
  if (signal > 0 && signal != SIGCHLD) interruption_ = signal;
}

int Supervisor::interruption() {
  wait_for_signal(0);
  return interruption_;
}

Outcome Supervisor::run(Invocation invocation, const std::string& log, std::optional<double> time_limit) {
  return run_together({std::move(invocation)}, log, time_limit)[0];
}

std::vector<Outcome> Supervisor::run_together(std::vector<Invocation> invocations, const std::string& log,
                                              std::optional<double> time_limit) {
  constexpr double look_every = 0.5;
  if (interruption() != 0) return {invocations.size(), {"was interrupted"}};
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (output < 0) throw formats::InputError(log, std::strerror(errno));
  const off_t callers_position = lseek(STDIN_FILENO, 0, SEEK_CUR);
  const double started = now();
  std::vector<Outcome> outcomes(invocations.size());
  Running running;
  for (std::size_t i = 0; i < invocations.size(); ++i) {
    if (const pid_t job = start(invocations[i], output, earlier_); job > 0)
      running[job] = &outcomes[i];
    else
      outcomes[i].failure = fmt::format("could not be started ({})", std::strerror(errno));
  }
  close(output);
  for (;; wait_for_signal(look_every)) {
    std::erase_if(running, [&](const auto& job) {
      int status = 0;
      if (waitpid(job.first, &status, WNOHANG) != job.first) return false;
      *job.second = {failure_of(status), now() - started};
      return true;
    });
    if (running.empty() || interruption_ != 0 || now() - started > time_limit.value_or(HUGE_VAL)) break;
  }
  const double took = now() - started;
  stop(running);
  lseek(STDIN_FILENO, callers_position, SEEK_SET);
  for (const auto& [job, outcome] : running)
    *outcome = {interruption() != 0 ? "was interrupted" : "was stopped after " + words::seconds(took), took};
  return outcomes;
}

}  // namespace mpiwhy::launch
