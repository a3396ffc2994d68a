#include "analyzer/launch/running/watcher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "analyzer/launch/running/detach.hpp"
#include "analyzer/launch/running/trace_sightings.hpp"
#include "analyzer/launch/variables.hpp"
#include "analyzer/model/words.hpp"
#include "formats/folder/listing.hpp"
#include "formats/folder/ownership.hpp"
#include "formats/journal/notes.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

namespace notes = formats::journal::notes;

// The job starts unwatched rather than late.
constexpr int longest_start_ms = 250;
// Storage that does not answer must not keep the reader of our output waiting. An alarm then ends the
// watcher.
constexpr unsigned longest_look_s = 1;
constexpr int check_every_ms = 100;
// Before Linux 5.3, the end of a process that is not our child must be polled for.
constexpr int poll_every_ms = 5;
constexpr long pidfd_open_call = 434;

bool leads_to_notes(const std::string& value) {
  const std::size_t space = value.find(' ');
  std::error_code gone;
  return space != std::string::npos && std::filesystem::read_symlink(value.substr(0, space), gone)
                                           .string()
                                           .starts_with("/memfd:" + value.substr(space + 1));
}

std::string lines_in(int memfd) {
  std::string lines(std::max<off_t>(lseek(memfd, 0, SEEK_END), 0), '\0');
  lines.resize(std::max<ssize_t>(pread(memfd, lines.data(), lines.size(), 0), 0));
  return lines;
}

// The command's standard error. A pipe is held open only as long as the command holds it, because its reader
// may be waiting for its end.
class ErrorStream {
 public:
  void follow(pid_t command) {
    std::error_code unreadable;
    const auto pipe = std::filesystem::read_symlink(own_path, unreadable);
    if (released_ >= 0 || !std::filesystem::is_fifo(own_path, unreadable)) return;
    const std::filesystem::path folder = fmt::format("/proc/{}/fd", command);
    const auto is_pipe = [&](const std::string& name) {
      return read_symlink(folder / name, unreadable) == pipe;
    };
    if (is_pipe("2")) return;
    // None are listed for a process that is ending.
    const std::set<std::string> descriptors = formats::folder::list_folder(folder);
    if (descriptors.empty() || std::ranges::any_of(descriptors, is_pipe) || unreadable) return;
    released_ = open(own_path, O_PATH);
    close(STDERR_FILENO);
  }

  void say(const std::string& sentence) const {
    const int stream = released_ < 0
                           ? STDERR_FILENO
                           : open(fmt::format("/proc/self/fd/{}", released_).c_str(), O_WRONLY | O_NONBLOCK);
    const std::string line = fmt::format("mpiwhy: {}\n", words::harmless(sentence));
    pollfd room{stream, POLLOUT, 0};
    while (write(stream, line.data(), line.size()) < 0 && errno == EAGAIN) poll(&room, 1, -1);
  }

 private:
  static constexpr const char* own_path = "/proc/self/fd/2";
  int released_ = -1;  // names the pipe, but does not keep it open
};

// The command may have been given other dispositions.
void let_alarm_end_us() {
  std::signal(SIGALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

// The command's parent wakes at the same moment as we do, and may read the output at once. From Linux 6.12, a
// short time slice puts us first.
void ask_to_wake_first() {
  constexpr std::uint64_t shortest_slice_ns = 100'000;
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{.size = sizeof attributes, .nice = getpriority(PRIO_PROCESS, 0), .runtime = shortest_slice_ns};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

// Writes "ID NOTES" to `ready` when the command may start.
void watch(pid_t command, const RecordRole& role, const std::string& output, int ready) {
  let_alarm_end_us();
  alarm(longest_look_s);
  const TraceSightings sightings(output);
  const std::string name =
      fmt::format("mpiwhy-{}", std::chrono::system_clock::now().time_since_epoch().count());
  const int memfd = memfd_create(name.c_str(), 0);
  pollfd end{static_cast<int>(syscall(pidfd_open_call, command, 0)), POLLIN, 0};
  const std::string value = fmt::format("/proc/{}/fd/{} {}", getpid(), memfd, name);
  const std::string greeting = fmt::format("{} {}", getpid(), value);
  if (chdir("/") != 0 || !leads_to_notes(value) || write(ready, greeting.data(), greeting.size()) < 0) return;
  close(ready);
  alarm(0);

  ask_to_wake_first();
  ErrorStream errors;
  std::string lines;
  for (bool has_ended = false; !has_ended;) {
    has_ended = poll(&end, 1, end.fd >= 0 ? check_every_ms : poll_every_ms) > 0 ||
                (end.fd < 0 && !formats::folder::identify(command));
    lines = lines_in(memfd);
    if (formats::text::contains(lines, notes::settled)) return;
    if (!has_ended) errors.follow(command);
  }
  alarm(longest_look_s);
  if (sightings.has_new()) return;
  alarm(0);
  errors.say(why_no_trace(role, lines, sightings.place()));
}

}  // namespace

std::optional<Watcher> start_watcher(const RecordRole& role, const std::string& output) {
  const bool speaks_for_job = !role.has_rank || own_rank() == "0";
  std::array<int, 2> ends{};
  if (!speaks_for_job || leads_to_notes(inherited(notes::variable)) || fcntl(STDERR_FILENO, F_GETFD) < 0 ||
      !may_detach(role.kind == RecordRole::Kind::around_launcher) || pipe2(ends.data(), O_CLOEXEC) != 0)
    return std::nullopt;
  const auto [from_watcher, to_record] = ends;
  detach(to_record, [&, command = getpid(), ready = to_record] { watch(command, role, output, ready); });
  close(to_record);
  pollfd answer{from_watcher, POLLIN, 0};
  std::array<char, 128> greeting{};
  const bool is_ready =
      poll(&answer, 1, longest_start_ms) > 0 && read(from_watcher, greeting.data(), greeting.size() - 1) > 0;
  close(from_watcher);
  if (!is_ready) return std::nullopt;
  const std::string text = greeting.data();
  return Watcher{std::stoi(text), text.substr(text.find(' ') + 1)};
}

}  // namespace mpiwhy::launch
