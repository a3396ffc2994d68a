// The kernel writes the snapshots into a buffer. The thread gets no signal.
//
// A script's frames are not on the stack. So there each snapshot wakes the stack sampler, which reads them a
// few microseconds later.

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "formats/folder/raw_calls.hpp"
#include "formats/journal/sampling.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"
#include "interposer/sampling/bursts.hpp"
#include "interposer/sampling/snapshots.hpp"

namespace mpiwhy::interposer {
namespace {

struct PerfSample {
  perf_event_header head;
  std::int64_t time_ns;
  std::uint64_t abi;
#ifdef __aarch64__
  std::array<std::uint64_t, 4> registers;
#else
  std::array<std::uint64_t, 17> registers;
#endif
  std::uint64_t stack_bytes;  // a burst's sample ends before this
  std::array<journal::Word, journal::sampled_stack_bytes / sizeof(journal::Word)> stack;
  std::uint64_t filled_bytes;
};

constexpr std::size_t buffer_bytes = journal::perf_buffer_bytes;
static_assert(buffer_bytes / sizeof(PerfSample) == snapshots_held);

std::size_t mapped_bytes() { return sysconf(_SC_PAGESIZE) + buffer_bytes; }

Snapshot snapshot_of(const PerfSample& sample, std::int64_t period_ns) {
  Snapshot snapshot{sample.time_ns, period_ns};
  const auto& all = sample.registers;
#ifdef __aarch64__
  snapshot.registers = {all[3], all[2], all[0], all[1]};
#else
  snapshot.general = {all[0], all[2], all[3], all[1], all[7], all[6], all[4], all[5]};
  std::copy(all.begin() + 9, all.end(), snapshot.general.begin() + 8);
  snapshot.registers = {all[8], all[7], all[6]};
#endif
  using formats::archive::Doing;
  if ((sample.head.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
    snapshot.doing = follows_system_call(snapshot.registers.pc, snapshot.general[1]) ? Doing::system_call
                                                                                     : Doing::in_kernel;
  if (sample.head.size < sizeof sample)
    snapshot.occasion = journal::Occasion::in_burst;
  else
    snapshot.stack = std::span(sample.stack)
                         .first(std::min(sample.filled_bytes / sizeof(journal::Word), sample.stack.size()));
  return snapshot;
}

class PerfSnapshots final : public SnapshotSource {
 public:
  PerfSnapshots(int thread, void* mapping, journal::PerfEvent event, std::int64_t period_ns,
                python::ThreadState script)
      : state_(static_cast<perf_event_mmap_page*>(mapping)),
        event_(event),
        period_ns_(period_ns),
        script_(script),
        bursts_(thread, event.descriptor) {
    if (script == 0) close_event();
  }
  ~PerfSnapshots() override {
    close_event();
    formats::folder::raw::unmap(state_, mapped_bytes());
  }

  bool follow_script(std::int64_t ns) override {
    if (event_.descriptor < 0) return false;
    pollfd watched{event_.descriptor, POLLIN};
    timespec timeout{0, ns};
    const long ready = syscall(SYS_ppoll, &watched, 1L, &timeout, nullptr, 0L);
    if (ready < 0 ? errno != EINTR : (watched.revents & ~POLLIN) != 0) close_event();  // the thread has ended
    if (watched.revents == POLLIN && captures_.size() < snapshots_held)
      python::capture(script_, captures_.emplace_back(Capture{kernel_monotonic_ns()}).positions);
    return true;
  }

  void drain(const std::function<void(Snapshot)>& take) override {
    const char* buffer = reinterpret_cast<const char*>(state_) + mapped_bytes() - buffer_bytes;
    const std::uint64_t end = __atomic_load_n(&state_->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t position = state_->data_tail; position < end;) {
      const std::size_t offset = position % buffer_bytes;
      const auto* sample = reinterpret_cast<const PerfSample*>(buffer + offset);
      const std::size_t size = sample->head.size;
      position += std::max(size, sizeof sample->head);
      if (sample->head.type != PERF_RECORD_SAMPLE ||
          (size != sizeof(PerfSample) && size != offsetof(PerfSample, stack_bytes)))
        continue;
      PerfSample joined;
      if (const std::size_t before_end = buffer_bytes - offset; before_end < size) {
        std::memcpy(&joined, buffer + offset, before_end);
        std::memcpy(reinterpret_cast<char*>(&joined) + before_end, buffer, size - before_end);
        sample = &joined;
      }
      Snapshot snapshot = snapshot_of(*sample, period_ns_);
      snapshot.script = script_at(snapshot.monotonic_ns);
      take(snapshot);
    }
    captures_.clear();
    __atomic_store_n(&state_->data_tail, end, __ATOMIC_RELEASE);
  }

  std::optional<journal::HardwareCounts> take_burst(bool counts) override { return bursts_.take(counts); }

  bool is_empty() const override {
    return __atomic_load_n(&state_->data_head, __ATOMIC_ACQUIRE) == state_->data_tail;
  }
  const char* way() const override { return event_.sees_kernel ? "perf" : "perf_user"; }

 private:
  struct Capture {
    std::int64_t monotonic_ns;
    python::Positions positions;
  };

  // The mapping keeps the event alive.
  void close_event() {
    if (event_.descriptor >= 0) formats::folder::raw::close(std::exchange(event_.descriptor, -1));
  }

  // Null if the sampler had to wait for a CPU, and the script has moved on.
  const python::Positions* script_at(std::int64_t monotonic_ns) const {
    const auto next = std::ranges::lower_bound(captures_, monotonic_ns, {}, &Capture::monotonic_ns);
    return next != captures_.end() && 2 * (next->monotonic_ns - monotonic_ns) < period_ns_ ? &next->positions
                                                                                           : nullptr;
  }

  perf_event_mmap_page* state_;
  journal::PerfEvent event_;
  std::int64_t period_ns_;
  python::ThreadState script_;
  Bursts bursts_;
  std::vector<Capture> captures_;
};

}  // namespace

// The kernel checks the permission before it looks for the thread.
bool allows_perf() {
  const Permit allowed = permit(ability::perf);
  return allowed && journal::open_perf_event(INT32_MAX, INT32_MAX).descriptor < 0 && errno == ESRCH;
}

std::unique_ptr<SnapshotSource> perf_snapshots(int thread, std::int64_t period_ns,
                                               python::ThreadState script) {
  const Permit allowed = permit(ability::perf);
  if (!allowed) return nullptr;
  const journal::PerfEvent event = journal::open_perf_event(thread, period_ns, script != 0);
  if (event.descriptor < 0) return nullptr;
  if (void* mapping = formats::folder::raw::map(mapped_bytes(), event.descriptor))
    return std::make_unique<PerfSnapshots>(thread, mapping, event, period_ns, script);
  formats::folder::raw::close(event.descriptor);
  return nullptr;
}

}  // namespace mpiwhy::interposer
