#pragma once

#include <linux/filter.h>

#include <array>

namespace mpiwhy::interposer {

struct SystemCall {
  long number;
  std::array<long, 6> arguments{-1};  // none that it could succeed with
};

// Runs a seccomp filter's program as the kernel would. False if the call would go ahead, or merely fail.
bool is_deadly(const SystemCall& call, const sock_fprog& filter);

}  // namespace mpiwhy::interposer
