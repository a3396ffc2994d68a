#include "formats/journal/sampling.hpp"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <utility>

namespace mpiwhy::formats::journal {
namespace {

// With the first release of Linux that has POSIX_CPU_TIMERS_TASK_WORK there.
#if defined(__x86_64__)
constexpr std::uint64_t sampled_registers =
    1U << PERF_REG_X86_CX | 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
constexpr std::pair<long, long> first_sparing_kernel{5, 9};
#elif defined(__aarch64__)
constexpr std::uint64_t sampled_registers = 1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR |
                                            1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC;
constexpr std::pair<long, long> first_sparing_kernel{5, 16};
#else  // only the analyzer runs here
constexpr std::uint64_t sampled_registers = 0;
constexpr std::pair<long, long> first_sparing_kernel{1000, 0};
#endif

std::pair<long, long> kernel_release() {
  utsname names{};
  uname(&names);
  char* rest = nullptr;
  const long major = std::strtol(names.release, &rest, 10);
  return {major, std::strtol(rest + 1, nullptr, 10)};
}

}  // namespace

PerfEvent open_perf_event(int thread, std::int64_t period_ns, bool wakes) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = period_ns;
  event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = sampled_registers;
  event.sample_stack_user = sampled_stack_bytes;
  event.wakeup_events = wakes ? 1 : 0;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.exclude_hv = 1;
  for (const bool sees_kernel : {true, false}) {
    event.exclude_kernel = !sees_kernel;
    const long descriptor = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor >= 0) return {static_cast<int>(descriptor), sees_kernel};
  }
  return {};
}

bool timers_spare_system_calls() { return kernel_release() >= first_sparing_kernel; }

std::size_t perf_buffers_for_each_of(std::size_t ranks) {
  constexpr std::pair<long, long> first_with_io_uring{5, 1};
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  if (geteuid() == 0 || kernel_release() < first_with_io_uring) return SIZE_MAX;
  return locked.rlim_cur / 4 / ranks / (perf_buffer_bytes + sysconf(_SC_PAGESIZE));
}

bool timers_harm_less_than_perf() {
  return perf_buffers_for_each_of(sysconf(_SC_NPROCESSORS_ONLN)) == 0 && timers_spare_system_calls();
}

}  // namespace mpiwhy::formats::journal
