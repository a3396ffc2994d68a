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
constexpr std::uint64_t sampled_registers = ((2U << PERF_REG_X86_IP) - 1) | 0xffU << PERF_REG_X86_R8;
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

int open_event(perf_event_attr& event, int thread, int group = -1) {
  event.size = sizeof event;
  event.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, thread, -1, group, PERF_FLAG_FD_CLOEXEC));
}

perf_event_attr task_clock(std::int64_t period_ns) {
  perf_event_attr event{};
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = period_ns;
  event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
  event.sample_regs_user = sampled_registers;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

}  // namespace

PerfEvent open_perf_event(int thread, std::int64_t period_ns, bool wakes) {
  perf_event_attr event = task_clock(period_ns);
  event.sample_type |= PERF_SAMPLE_STACK_USER;
  event.sample_stack_user = sampled_stack_bytes;
  event.wakeup_events = wakes ? 1 : 0;
  for (const bool sees_kernel : {true, false}) {
    event.exclude_kernel = !sees_kernel;
    if (const int descriptor = open_event(event, thread); descriptor >= 0) return {descriptor, sees_kernel};
  }
  return {};
}

int open_burst_event(int thread, std::int64_t period_ns) {
  perf_event_attr event = task_clock(period_ns);
  event.disabled = event.exclude_kernel = 1;
  return open_event(event, thread);
}

int open_hardware_counter(int thread, std::uint64_t what, int leader) {
  perf_event_attr event{};
  event.type = PERF_TYPE_HARDWARE;
  event.config = what;
  event.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.disabled = leader < 0 ? 1 : 0;
  event.exclude_kernel = 1;
  return open_event(event, thread, leader);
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
