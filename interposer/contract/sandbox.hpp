#pragma once

// A seccomp filter may kill the process for a system call that the application itself never makes.

#include <atomic>

namespace mpiwhy::interposer {

// Groups of system calls; front/sandbox.cpp lists them.
using Abilities = unsigned;
namespace ability {
inline constexpr Abilities journals = 1, perf = 2, timers = 4, reading_memory = 8, sockets = 16,
                           processes = 32, quotas = 64, close_range = 128, unshare = 256, file_sizes = 512,
                           all = 1023;
}

struct Sandbox {
  std::atomic<Abilities> forbidden;
  std::atomic<int> permits;
};

// If it is true, no new filter forbids these while it lives.
class Permit {
 public:
  Permit(Sandbox& sandbox, Abilities wanted) : sandbox_(sandbox) {
    ++sandbox.permits;
    is_given_ = (sandbox.forbidden & wanted) == 0;
  }
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit() { --sandbox_.permits; }

  explicit operator bool() const { return is_given_; }

 private:
  Sandbox& sandbox_;
  bool is_given_;
};

}  // namespace mpiwhy::interposer
