#include "interposer/converter/attempt.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "formats/folder/layout.hpp"

namespace mpiwhy::interposer {
namespace {

[[noreturn]] void run_step(const std::function<std::string()>& step, int answer) {
  // The rank and the launcher wait for the end of these.
  dup2(answer, STDOUT_FILENO);
  dup2(answer, STDERR_FILENO);
  try {
    dprintf(answer, "%s", step().c_str());
    _exit(0);
  } catch (const std::filesystem::filesystem_error& error) {
    dprintf(answer, "%s: %s", error.path1().c_str(), error.code().message().c_str());
  } catch (const std::bad_alloc&) {
    dprintf(answer, "out of memory");
  } catch (const std::exception& error) {
    dprintf(answer, "%s", error.what());
  }
  _exit(1);
}

void await_answer(pid_t child, int answer) {
  clockid_t cpu_clock{};
  clock_getcpuclockid(child, &cpu_clock);
  pollfd readable{answer, POLLIN, 0};
  timespec before{}, after{};
  for (int idle_s = 0; poll(&readable, 1, 1000) <= 0; before = after) {
    clock_gettime(cpu_clock, &after);
    idle_s = after.tv_sec == before.tv_sec && after.tv_nsec == before.tv_nsec ? idle_s + 1 : 0;
    if (idle_s < formats::folder::patience_s) continue;
    kill(child, SIGKILL);
    throw Stalled();
  }
}

}  // namespace

Attempt attempt(const std::function<std::string()>& step) {
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) return {true, std::strerror(errno)};
  if (child == 0) run_step(step, ends[1]);
  close(ends[1]);
  await_answer(child, ends[0]);
  std::string text(16384, '\0');
  text.resize(std::max<ssize_t>(read(ends[0], text.data(), text.size()), 0));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status))
    return {true, std::string("the converter was stopped: ") + strsignal(WTERMSIG(status))};
  return {status != 0, text};
}

}  // namespace mpiwhy::interposer
