#include "interposer/host/system.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "formats/folder/raw_calls.hpp"

namespace mpiwhy::interposer {

bool OwnedFile::open(const char* path, int flags) {
  close();
  return adopt(::open(path, flags | O_CLOEXEC, 0666));
}

bool OwnedFile::adopt(int descriptor) {
  descriptor_ = descriptor;
  // If the application has closed a standard stream, what it prints must not land in our file.
  if (descriptor_ >= 0 && descriptor_ <= STDERR_FILENO) {
    const int low = descriptor_;
    descriptor_ = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(low);
  }
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) return false;
  device_ = status.st_dev;
  inode_ = status.st_ino;
  return true;
}

void OwnedFile::close() {
  if (still_ours()) formats::folder::raw::close(descriptor_);
  descriptor_ = -1;
}

[[gnu::noinline]] bool OwnedFile::still_ours() const {
  struct stat status {};
  return is_open() && syscall(SYS_fstat, descriptor_, &status) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

std::string read_link(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  target.resize(std::max<ssize_t>(readlink(path.c_str(), target.data(), target.size()), 0));
  return target;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::uint64_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
  }
  return parts;
}

std::string text_after(std::string_view text, std::string_view label) {
  const std::size_t found = text.find(label);
  if (found == std::string_view::npos) return {};
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t:", found + label.size())));
  return std::string(text.substr(0, text.find('\n')));
}

std::int64_t to_number(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool is_on_signal_stack() {
  stack_t current{};
  return sigaltstack(nullptr, &current) == 0 && (current.ss_flags & SS_ONSTACK) != 0;
}

bool gets_timer_signals() {
  const auto has_handler = [](int signal) {
    std::array<std::uintptr_t, 4> action{};  // as the kernel has it, with the handler first
    syscall(SYS_rt_sigaction, signal, nullptr, action.data(), sizeof(std::uint64_t));
    return action[0] > reinterpret_cast<std::uintptr_t>(SIG_IGN);
  };
  return (has_handler(SIGALRM) || has_handler(SIGVTALRM) || has_handler(SIGPROF)) &&
         syscall(SYS_gettid) == getpid();
}

char* map_stack(std::size_t bytes) {
  void* stack = formats::folder::raw::map(bytes, -1, MAP_STACK | MAP_NORESERVE);
  if (stack) syscall(SYS_mprotect, stack, 1L, long{PROT_NONE});
  return static_cast<char*>(stack);
}

}  // namespace mpiwhy::interposer
