#include "interposer/sampling/bursts.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <utility>

#include "formats/folder/raw_calls.hpp"
#include "formats/journal/sampling.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"
#include "interposer/sampling/snapshots.hpp"

namespace mpiwhy::interposer {
namespace {

bool control(int event, unsigned long request, long argument = 0) {
  return event >= 0 && syscall(SYS_ioctl, event, request, argument) == 0;
}

void release(int& event) {
  if (event >= 0) formats::folder::raw::close(std::exchange(event, -1));
}

}  // namespace

Bursts::Bursts(int thread, int output)
    : thread_(thread), event_(journal::open_burst_event(thread, journal::burst_period_ns)) {
  if (!control(event_, PERF_EVENT_IOC_SET_OUTPUT, output)) release(event_);
}

Bursts::~Bursts() {
  for (int* event : {&event_, &cache_misses_, &instructions_}) release(*event);
}

void Bursts::open_counters() {
  instructions_ = journal::open_hardware_counter(thread_, PERF_COUNT_HW_INSTRUCTIONS);
  if (instructions_ < 0) return;
  cache_misses_ = journal::open_hardware_counter(thread_, PERF_COUNT_HW_CACHE_MISSES, instructions_);
  if (cache_misses_ < 0) release(instructions_);
}

std::optional<journal::HardwareCounts> Bursts::read_counters(std::int64_t begin_ns) {
  struct {
    std::uint64_t events, running_ns, instructions, cache_misses;
  } group{};
  if (formats::folder::raw::read(instructions_, &group, sizeof group) != sizeof group) return std::nullopt;
  const journal::HardwareCounts before =
      std::exchange(totals_, {0, 0, group.running_ns, group.instructions, group.cache_misses});
  return {{begin_ns, kernel_monotonic_ns(), group.running_ns - before.counted_ns,
           group.instructions - before.instructions, group.cache_misses - before.cache_misses}};
}

// Not PERF_EVENT_IOC_REFRESH, which would end the burst by itself: on Linux 6.16 and 6.17 it can hang the
// host.
std::optional<journal::HardwareCounts> Bursts::take(bool counts) {
  constexpr timespec length{0, 9 * journal::burst_period_ns / 2};
  const Permit allowed = permit(ability::perf);
  if (!allowed || event_ < 0) return std::nullopt;
  if (counts && !std::exchange(has_tried_counters_, true)) open_counters();
  const std::int64_t begin_ns = kernel_monotonic_ns();
  control(instructions_, PERF_EVENT_IOC_ENABLE);
  if (control(event_, PERF_EVENT_IOC_ENABLE))
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &length, nullptr);
  if (!control(event_, PERF_EVENT_IOC_DISABLE)) release(event_);
  return control(instructions_, PERF_EVENT_IOC_DISABLE) ? read_counters(begin_ns) : std::nullopt;
}

}  // namespace mpiwhy::interposer
