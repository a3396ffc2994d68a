// A timer of the thread's CPU time sends it a signal, whose handler takes the snapshot.
//
// The signal is one that glibc keeps for itself. So the application can
// neither handle, block nor wait for it, and keeps all of its own. glibc sets its handler once, by the first
// pthread_create, and that handler ignores what a timer sends.

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include <mutex>

#include "formats/journal/sampling.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/mappings.hpp"
#include "interposer/host/system.hpp"
#include "interposer/sampling/snapshots.hpp"
#include "interposer/sampling/subnormals.hpp"

namespace mpiwhy::interposer {
namespace {

// Filled by the thread's handler, and emptied by the stack sampler.
struct SnapshotQueue {
  std::int64_t period_ns = 0;
  python::ThreadState script = 0;
  journal::Occasion occasion{};
  std::array<python::Positions, snapshots_held> positions;
  std::atomic<std::uint64_t> filled = 0, emptied = 0;
  std::array<Snapshot, snapshots_held> snapshots;
  std::array<std::array<journal::Word, journal::sampled_stack_bytes / sizeof(journal::Word)>, snapshots_held>
      stacks;
};

// As the kernel has it; sigaction() refuses this signal.
struct KernelAction {
  void (*handler)(int, siginfo_t*, void*);
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};
KernelAction glibcs_action{};

void take_snapshot(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER) return glibcs_action.handler(signal, info, context);
  const KeepErrno keep;
  auto& caught = *static_cast<SnapshotQueue*>(info->si_value.sival_ptr);
  if (caught.filled - caught.emptied == snapshots_held) return;
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __aarch64__
  const journal::Registers registers{machine.pc, machine.sp, machine.regs[29], machine.regs[30]};
  const journal::GeneralRegisters general{};
#else
  journal::GeneralRegisters general;
  std::ranges::transform(std::array{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                    REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15},
                         general.begin(), [&](int name) { return machine.gregs[name]; });
  const journal::Registers registers{static_cast<std::uint64_t>(machine.gregs[REG_RIP]), general[4],
                                     general[5]};
#endif
  const std::size_t place = caught.filled % snapshots_held;
  const std::span stack(caught.stacks[place]);
  const std::size_t bytes = caught.occasion == journal::Occasion::with_stack
                                ? copy_own_memory(registers.sp, std::as_writable_bytes(stack))
                                : 0;
  python::capture(caught.script, caught.positions[place]);
  caught.snapshots[place] = {kernel_monotonic_ns(),
                             (1 + info->si_overrun) * caught.period_ns,
                             follows_system_call(registers.pc, general[1])
                                 ? formats::archive::Doing::system_call
                                 : formats::archive::Doing::running,
                             registers,
                             stack.first(bytes / sizeof(journal::Word)),
                             &caught.positions[place],
                             general,
                             subnormals_in(machine),
                             caught.occasion};
  ++caught.filled;
}

bool share_glibcs_signal() {
  kernel_monotonic_ns();  // its first call is not fit for a handler
  constexpr unsigned long needed = SA_SIGINFO | SA_RESTART;
  if (syscall(SYS_rt_sigaction, glibcs_signal, nullptr, &glibcs_action, sizeof glibcs_action.mask) != 0 ||
      (glibcs_action.flags & needed) != needed)
    return false;
  KernelAction ours = glibcs_action;
  ours.handler = take_snapshot;
  ours.flags |= SA_ONSTACK;
  ours.mask = ~std::uint64_t{0};  // the application's handlers do not expect our stack
  return syscall(SYS_rt_sigaction, glibcs_signal, &ours, nullptr, sizeof ours.mask) == 0;
}

struct RunningTimers {
  std::mutex mutex;
  std::map<int, int> by_thread;

  // A signal that is on its way to the calling thread arrives before this returns.
  bool stop(int thread) {
    const auto timer = by_thread.extract(thread);
    if (const Permit allowed = permit(ability::timers); timer && allowed)
      syscall(SYS_timer_delete, timer.mapped());
    return !timer.empty();
  }
};

RunningTimers& running_timers() {
  static RunningTimers& timers = *new RunningTimers;  // never destroyed, like the stack sampler
  return timers;
}

// UCX sets one for its crash handler in every process. It has over 128 KiB, and is never freed.
bool sets_fit_signal_stacks(Address setter) {
  const CodeMappings mappings = read_code_mappings();
  const CodeMapping* mapping = mapping_around(mappings, setter);
  return mapping && base_name(mapping->path).starts_with("libucs.so");
}

class TimerSnapshots final : public SnapshotSource {
 public:
  explicit TimerSnapshots(int thread) : thread_(thread) {}

  // A signal may still be on its way to a thread that lives.
  ~TimerSnapshots() override {
    const std::scoped_lock lock(running_timers().mutex);
    running_timers().stop(thread_);
    if (read_nanoseconds(cpu_clock_of(thread_)) != 0) [[maybe_unused]]
      const SnapshotQueue* kept = caught_.release();
  }

  bool start(std::int64_t period_ns, python::ThreadState script, journal::Occasion occasion) {
    caught_->script = script;
    caught_->occasion = occasion;
    caught_->period_ns = period_ns;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = glibcs_signal;
    event.sigev_value.sival_ptr = caught_.get();
    event._sigev_un._tid = thread_;
    const timespec period{period_ns / 1'000'000'000, period_ns % 1'000'000'000};
    const itimerspec schedule{period, period};
    const std::scoped_lock lock(running_timers().mutex);
    const Permit allowed = permit(ability::timers);
    int timer = -1;
    if (!allowed || syscall(SYS_timer_create, cpu_clock_of(thread_), &event, &timer) != 0) return false;
    running_timers().by_thread[thread_] = timer;
    return syscall(SYS_timer_settime, timer, 0, &schedule, nullptr) == 0;
  }

  void drain(const std::function<void(Snapshot)>& take) override {
    for (const std::uint64_t end = caught_->filled; caught_->emptied < end; ++caught_->emptied)
      take(caught_->snapshots[caught_->emptied % snapshots_held]);
  }

  bool is_empty() const override { return caught_->filled == caught_->emptied; }
  const char* way() const override { return "timer"; }

 private:
  int thread_;
  std::unique_ptr<SnapshotQueue> caught_{new SnapshotQueue};
};

}  // namespace

bool make_room_for_signals() {
  constexpr std::size_t bytes = 1 << 20;  // the application's handlers that ask for such a stack get it too
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0) return false;
  if ((stack.ss_flags & SS_DISABLE) == 0) return sets_fit_signal_stacks(mpiwhy_thread.signal_stack_setter);
  stack = {.ss_sp = map_stack(bytes), .ss_size = bytes};
  return stack.ss_sp && sigaltstack(&stack, nullptr) == 0;
}

bool stop_own_timer_unless_fit(Address signal_stack_setter) {
  const auto thread = static_cast<int>(syscall(SYS_gettid));
  RunningTimers& timers = running_timers();
  const std::scoped_lock lock(timers.mutex);
  return timers.by_thread.contains(thread) && !sets_fit_signal_stacks(signal_stack_setter) &&
         timers.stop(thread);
}

bool stop_all_timers() {
  RunningTimers& timers = running_timers();
  const std::scoped_lock lock(timers.mutex);
  const bool had_any = !timers.by_thread.empty();
  while (!timers.by_thread.empty()) timers.stop(timers.by_thread.begin()->first);
  return had_any;
}

std::unique_ptr<SnapshotSource> timer_snapshots(int thread, std::int64_t period_ns,
                                                python::ThreadState script, journal::Occasion occasion) {
  static const bool has_signal = share_glibcs_signal();
  if (!has_signal) return nullptr;
  auto source = std::make_unique<TimerSnapshots>(thread);
  return source->start(period_ns, script, occasion) ? std::move(source) : nullptr;
}

}  // namespace mpiwhy::interposer
