#pragma once

// The two ways of catching a running thread. Both only copy its registers and its stack, as unwinding in the
// application's process could deadlock or crash it.

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "formats/journal/items.hpp"
#include "interposer/sampling/python.hpp"

namespace mpiwhy::interposer {

struct Snapshot {
  std::int64_t monotonic_ns;  // as the kernel counts it, outside any time namespace
  std::int64_t lasted_ns;
  formats::archive::Doing doing;
  formats::journal::Registers registers;
  std::span<const formats::journal::Word> stack;  // from sp up
  const python::Positions* script = nullptr;
  formats::journal::GeneralRegisters general{};
  std::optional<formats::journal::Subnormals> subnormals;
  formats::journal::Occasion occasion{};  // for any but the first, it has no stack
};

class SnapshotSource {
 public:
  virtual ~SnapshotSource() = default;
  // Hands over what has been caught since the last time.
  virtual void drain(const std::function<void(Snapshot)>& take) = 0;
  virtual bool is_empty() const = 0;
  // Waits for the next snapshot, for `ns` at most, and notes where the script is then. False at once if there
  // is no need.
  virtual bool follow_script(std::int64_t /*ns*/) { return false; }
  // Catches the thread a few times within a millisecond, which shows how fast it moves through memory. The
  // counts are there if it `counts`, and the host has counters for us.
  virtual std::optional<formats::journal::HardwareCounts> take_burst(bool /*counts*/) { return {}; }
  // See archive::property::sampling.
  virtual const char* way() const = 0;
};

// Each holds this many snapshots, and loses what comes after.
inline constexpr int snapshots_held = 15;

// For a thread of this process. Null if the host does not allow it.
std::unique_ptr<SnapshotSource> perf_snapshots(int thread, std::int64_t period_ns,
                                               python::ThreadState script = 0);
std::unique_ptr<SnapshotSource> timer_snapshots(int thread, std::int64_t period_ns,
                                                python::ThreadState script = 0,
                                                formats::journal::Occasion occasion = {});

// Whether the host is likely to allow perf events. That takes no time, unlike the first one.
bool allows_perf();

// A signal takes kilobytes of whichever stack the thread is on, which may be a fiber's. So this gives the
// calling thread a stack for signals. False if it has one already that is not known to be large, and to last.
bool make_room_for_signals();
// Call these undisturbed. They are true if a timer was stopped, for good.
bool stop_own_timer_unless_fit(std::uintptr_t signal_stack_setter);
bool stop_all_timers();

// The kernel's id for a thread's CPU time.
constexpr clockid_t cpu_clock_of(int thread) { return ~thread * 8 + 6; }

std::int64_t kernel_monotonic_ns();

// Whether a thread at `pc` is in a system call, or just back from it. On x86-64 that leaves `pc` in cx.
bool follows_system_call(std::uint64_t pc, std::uint64_t cx);

// Copies as much as is there, and never faults. Returns the bytes.
std::size_t copy_own_memory(std::uint64_t address, std::span<std::byte> into);

}  // namespace mpiwhy::interposer
