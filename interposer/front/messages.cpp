#include "interposer/front/messages.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "formats/journal/notes.hpp"
#include "interposer/front/objects.hpp"
#include "interposer/front/sandbox.hpp"

// System calls go past the C library: no thread is cancelled at them, and they need no newer glibc.

namespace mpiwhy::interposer::messages {
namespace {

struct stat first_error_stream;

// By the same system call as the program's, which is the one that its sandbox allows. An old C library has
// this function under another name.
bool read_status(long descriptor, struct stat& status) {
  const auto own = reinterpret_cast<int (*)(int, struct stat*)>(objects::next_in_c_library("fstat"));
  return (own ? own(static_cast<int>(descriptor), &status) : syscall(SYS_fstat, descriptor, &status)) == 0;
}

// Past `ulimit -f`, a write raises SIGXFSZ.
bool has_room(long descriptor) {
  constexpr rlim_t for_a_line = 4096;
  struct stat file {};
  rlimit limit{};
  return read_status(descriptor, file) &&
         (!S_ISREG(file.st_mode) || (syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, &limit) == 0 &&
                                     file.st_size + for_a_line < limit.rlim_cur));
}

}  // namespace

void note_the_start() {
  if (sandbox::allows_messages()) read_status(STDERR_FILENO, first_error_stream);
  if (rank()) note(formats::journal::notes::rank);
}

bool may_tell_user() {
  struct stat now {};
  return read_status(STDERR_FILENO, now) && now.st_dev == first_error_stream.st_dev &&
         now.st_ino == first_error_stream.st_ino;
}

bool tell_user(const char* message) {
  // Writing to a pipe that nobody reads would raise SIGPIPE.
  pollfd stream{STDERR_FILENO, POLLOUT, 0};
  timespec patience{1, 0};
  if (!sandbox::allows_messages() || !may_tell_user()) return false;
  if (sandbox::allows_checks_before_messages() &&
      (!has_room(STDERR_FILENO) || syscall(SYS_ppoll, &stream, 1, &patience, nullptr, 0) != 1 ||
       stream.revents != POLLOUT))
    return false;
  char line[2048];
  const int length = std::snprintf(line, sizeof line, "mpiwhy: %.2030s\n", message);
  return syscall(SYS_write, STDERR_FILENO, line, length) > 0;
}

void note(std::string_view line) {
  constexpr std::string_view memfd = "/memfd:";
  const char* value = std::getenv(formats::journal::notes::variable);
  const char* name = value ? std::strchr(value, ' ') : nullptr;
  if (!name || !sandbox::allows_notes()) return;
  char path[64], target[128] = "";
  std::snprintf(path, sizeof path, "%.*s", static_cast<int>(name++ - value), value);
  syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
  if (std::strncmp(target, memfd.data(), memfd.size()) != 0 ||
      std::strncmp(target + memfd.size(), name, std::strlen(name)) != 0)
    return;
  const long notes = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (notes < 0) return;
  if (has_room(notes)) syscall(SYS_write, notes, line.data(), line.size());
  syscall(SYS_close, notes);
}

const char* rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID", "SLURM_PROCID"}) {
    if (const char* value = std::getenv(variable)) return value;
  }
  return nullptr;
}

}  // namespace mpiwhy::interposer::messages
