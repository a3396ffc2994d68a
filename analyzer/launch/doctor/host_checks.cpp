#include "analyzer/launch/doctor/doctor.hpp"
#include "formats/journal/sampling.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace mpiwhy::launch {
namespace {

std::string first_word_of(const char* path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

std::string clock_check() {
  const std::string source =
      first_word_of("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  return source == "tsc" ? "the cycle counter"
                         : "clock_gettime, which costs more per call (the kernel's clock source is not tsc)";
}

std::string scheduler_check() {
  std::uint64_t running = 0;
  std::uint64_t waiting = 0;
  std::uint64_t timeslices = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running >> waiting >> timeslices;
  return timeslices > 0 ? "yes" : "no: waiting for a core, sleeping and computing cannot be told apart";
}

std::string sampling_check() {
  if (formats::journal::timers_harm_less_than_perf())
    return "the main thread's, with a CPU-time timer (perf_event_open would use much of `ulimit -l`)";
  constexpr std::int64_t second_ns = 1'000'000'000;
  const auto event = formats::journal::open_perf_event(0, second_ns);
  if (event.descriptor >= 0) {
    close(event.descriptor);
    return event.sees_kernel ? "yes, with perf_event_open"
                             : "yes, with perf_event_open; time in the kernel is counted, but `--sampler "
                               "timer` would also tell its system calls";
  }
  const std::string refusal = std::string("perf_event_open: ") + std::strerror(errno);
  if (formats::journal::timers_spare_system_calls())
    return "the main thread's, with a CPU-time timer (" + refusal + ")";
  return "no (" + refusal +
         ", and this kernel's timers may interrupt a system call): functions cannot be named. `--sampler "
         "timer` takes that risk";
}

std::string folder_check() {
  std::string name = ".mpiwhy-doctor-XXXXXX";
  const int file = mkstemp(name.data());
  if (file < 0) return std::string("no (") + std::strerror(errno) + "): choose another with record -o";
  void* mapping = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapping != MAP_FAILED) munmap(mapping, 1);
  close(file);
  unlink(name.c_str());
  return mapping != MAP_FAILED ? "yes" : "no (files here cannot be mapped): choose another with record -o";
}

}  // namespace

std::vector<HostCheck> check_host() {
  const bool has_cgroups = !first_word_of("/sys/fs/cgroup/cgroup.controllers").empty() ||
                           !first_word_of("/sys/fs/cgroup/cpu/cpu.cfs_period_us").empty();
  return {
      {"Clock", clock_check()},
      {"Scheduler statistics", scheduler_check()},
      {"Sampling of code", sampling_check()},
      {"I/O counters",
       first_word_of("/proc/thread-self/io").empty() ? "no: file I/O and sleep cannot be told apart" : "yes"},
      {"CPU quotas", has_cgroups ? "yes" : "no: a cgroup's limit cannot be named as a cause"},
      {"Traces in this folder", folder_check()}};
}

}  // namespace mpiwhy::launch
