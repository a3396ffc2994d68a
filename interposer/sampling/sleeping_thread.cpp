#include "interposer/sampling/sleeping_thread.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "formats/secrets/samples.hpp"
#include "interposer/host/system.hpp"
#include "interposer/sampling/snapshots.hpp"

namespace mpiwhy::interposer {
namespace {

enum class About : std::uint8_t { nothing, descriptor, path, child };

struct SystemCall {
  long number;
  const char* name;
  About about = About::nothing;
  std::size_t argument = 0;
};

// Those that can take long.
#define CALL(name, ...) \
  { SYS_##name, #name, __VA_ARGS__ }
#define ON_DESCRIPTOR(name) CALL(name, About::descriptor)
constexpr SystemCall system_calls[] = {
    {-1, "a page fault"},
    ON_DESCRIPTOR(read),
    ON_DESCRIPTOR(write),
    ON_DESCRIPTOR(readv),
    ON_DESCRIPTOR(writev),
    ON_DESCRIPTOR(pread64),
    ON_DESCRIPTOR(pwrite64),
    ON_DESCRIPTOR(preadv),
    ON_DESCRIPTOR(pwritev),
    ON_DESCRIPTOR(fsync),
    ON_DESCRIPTOR(fdatasync),
    ON_DESCRIPTOR(ftruncate),
    ON_DESCRIPTOR(fallocate),
    ON_DESCRIPTOR(fstat),
    ON_DESCRIPTOR(lseek),
    ON_DESCRIPTOR(flock),
    ON_DESCRIPTOR(fcntl),
    ON_DESCRIPTOR(ioctl),
    ON_DESCRIPTOR(getdents64),
    ON_DESCRIPTOR(sendfile),
    ON_DESCRIPTOR(syncfs),
    ON_DESCRIPTOR(connect),
    ON_DESCRIPTOR(accept),
    ON_DESCRIPTOR(accept4),
    ON_DESCRIPTOR(recvfrom),
    ON_DESCRIPTOR(recvmsg),
    ON_DESCRIPTOR(sendto),
    ON_DESCRIPTOR(sendmsg),
    CALL(openat, About::path, 1),
    CALL(newfstatat, About::path, 1),
    CALL(statx, About::path, 1),
    CALL(unlinkat, About::path, 1),
    CALL(mkdirat, About::path, 1),
    CALL(renameat, About::path, 1),
    CALL(faccessat, About::path, 1),
    CALL(readlinkat, About::path, 1),
    CALL(truncate, About::path),
    CALL(wait4, About::child),
    CALL(waitid, About::child, 1),
    CALL(close),
    CALL(sync),
    CALL(msync),
    CALL(mmap),
    CALL(munmap),
    CALL(futex),
    CALL(nanosleep),
    CALL(clock_nanosleep),
    CALL(ppoll),
    CALL(pselect6),
    CALL(epoll_pwait),
    CALL(io_getevents),
    CALL(semtimedop),
    CALL(msgrcv),
    CALL(rt_sigsuspend),
    CALL(rt_sigtimedwait),
    CALL(clone),
#ifdef __x86_64__
    CALL(open, About::path),
    CALL(creat, About::path),
    CALL(stat, About::path),
    CALL(lstat, About::path),
    CALL(access, About::path),
    CALL(unlink, About::path),
    CALL(mkdir, About::path),
    CALL(rmdir, About::path),
    CALL(rename, About::path),
    CALL(readlink, About::path),
    CALL(poll),
    CALL(select),
    CALL(epoll_wait),
    CALL(pause),
    CALL(vfork),
#endif
};
#undef ON_DESCRIPTOR
#undef CALL

std::string text_at(std::uint64_t address) {
  std::string text(PATH_MAX, '\0');
  text.resize(copy_own_memory(address, std::as_writable_bytes(std::span(text))));
  return text.substr(0, text.find('\0'));
}

std::string name_of_child(int process) {
  const std::string folder = "/proc/" + std::to_string(process);
  return formats::secrets::program_name(split(read_file(folder + "/cmdline"), '\0'),
                                        read_link(folder + "/exe"));
}

// A pipe or a socket is "pipe:[123]".
std::string file_behind(const std::string& task, int descriptor) {
  const std::string target = read_link(task + "/fd/" + std::to_string(descriptor));
  return target.starts_with('/') ? target : target.substr(0, target.find(':'));
}

}  // namespace

// The file is "running", or the call's number, its arguments if it is one, the stack pointer and the pc.
std::optional<Sleeper> look_at_sleeper(int thread) {
  using formats::archive::Doing;
  const std::string task = "/proc/self/task/" + std::to_string(thread);
  const auto words = split(read_file(task + "/syscall"), ' ');
  if (words.size() < 3) return std::nullopt;
  const auto number_at = [&](std::size_t index) { return std::strtoull(words[index].c_str(), nullptr, 16); };
  Sleeper sleeper{Doing::asleep,
                  "system call " + words[0],
                  "",
                  {number_at(words.size() - 1), number_at(words.size() - 2)}};
  const SystemCall* call = std::ranges::find(system_calls, to_number(words[0]), &SystemCall::number);
  if (call == std::end(system_calls)) return sleeper;
  sleeper.system_call = call->name;
  const std::uint64_t argument = number_at(1 + call->argument);
  if (call->about == About::child) {
    sleeper.doing = Doing::awaiting_child;
    sleeper.subject = name_of_child(static_cast<int>(argument));
  } else if (call->about == About::path) {
    sleeper.doing = Doing::asleep_on_file;
    sleeper.subject = formats::secrets::screened_path(text_at(argument));
  } else if (call->about == About::descriptor) {
    sleeper.subject = file_behind(task, static_cast<int>(argument));
    if (sleeper.subject.starts_with('/') && !sleeper.subject.starts_with("/dev/"))
      sleeper.doing = Doing::asleep_on_file;
  }
  return sleeper;
}

}  // namespace mpiwhy::interposer
