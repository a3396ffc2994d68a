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
  // Opened anew, so that each job has a position of its own in it.
  const bool reads_file = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
  dup2(open(reads_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  environ = variables;
  const bool is_there = *folder == '\0' || chdir(folder) == 0;
  if (is_there) execvp(words[0], words);
  std::perror(is_there ? words[0] : folder);
  _exit(not_found);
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

std::optional<int> Supervisor::await(pid_t job, double seconds, bool heeds_interruption) {
  constexpr double look_every = 0.5;
  for (const double end = now() + seconds;; wait_for_signal(look_every)) {
    if (int status = 0; waitpid(job, &status, WNOHANG) == job) return status;
    if (now() > end || (heeds_interruption && interruption_ != 0)) return std::nullopt;
  }
}

Outcome Supervisor::run(Invocation invocation, const std::string& log, std::optional<double> time_limit) {
  return run_together({std::move(invocation)}, log, time_limit)[0];
}

std::vector<Outcome> Supervisor::run_together(std::vector<Invocation> invocations, const std::string& log,
                                              std::optional<double> time_limit) {
  if (interruption() != 0) return {invocations.size(), {"was interrupted"}};
  const double started = now();
  std::vector<pid_t> jobs(invocations.size());
  std::ranges::transform(invocations, jobs.begin(), [&](Invocation& one) { return start(one, log); });
  std::vector<Outcome> outcomes(jobs.size());
  std::ranges::transform(jobs, outcomes.begin(), [&](pid_t job) { return finish(job, started, time_limit); });
  return outcomes;
}

pid_t Supervisor::start(Invocation& invocation, const std::string& log) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : invocation.variables)
    assignments.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> arguments = for_exec(invocation.words), variables = for_exec(assignments);
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (output < 0) throw formats::InputError(log, std::strerror(errno));
  const pid_t job = fork();
  if (job == 0) become_job(arguments.data(), invocation.folder.c_str(), variables.data(), output, earlier_);
  close(output);
  if (job < 0) throw formats::InputError(invocation.words[0], std::strerror(errno));
  setpgid(job, job);
  return job;
}

Outcome Supervisor::finish(pid_t job, double started, std::optional<double> time_limit) {
  const std::optional<int> status = await(job, started + time_limit.value_or(HUGE_VAL) - now(), true);
  const double took = now() - started;
  if (status && WIFSIGNALED(*status)) return {fmt::format("was ended by signal {}", WTERMSIG(*status)), took};
  if (status) return {*status == 0 ? "" : fmt::format("ended with status {}", WEXITSTATUS(*status)), took};
  kill(-job, SIGTERM);
  const double end = now() + time_to_clean_up;
  const bool has_ended = await(job, time_to_clean_up, false).has_value();
  // A wrapper may end before its launcher has ended the ranks.
  while (kill(-job, 0) == 0 && now() < end) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  kill(-job, SIGKILL);
  if (!has_ended) waitpid(job, nullptr, 0);
  return {interruption_ != 0 ? "was interrupted" : "was stopped after " + words::seconds(took), took};
}

}  // namespace mpiwhy::launch
