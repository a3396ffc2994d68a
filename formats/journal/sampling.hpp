#pragma once

// The ways of sampling code that a host allows. The recorder and `mpiwhy doctor` both ask here.

#include <cstddef>
#include <cstdint>

namespace mpiwhy::formats::journal {

// Enough for the frames of printf under those of a Fortran solver, and quickly copied.
inline constexpr std::size_t sampled_stack_bytes = 16384;

struct PerfEvent {
  int descriptor = -1;       // with errno set, if it is negative
  bool sees_kernel = false;  // an ordinary user's usually does not
};

// Samples a thread of this process by its CPU time. A sample has the monotonic time, the registers (x86-64:
// ax, bx, cx, dx, si, di, bp, sp, pc, r8 to r15; AArch64: fp, lr, sp, pc), and the stack. If it `wakes`,
// each sample ends a poll of the descriptor.
PerfEvent open_perf_event(int thread, std::int64_t period_ns, bool wakes = false);

// These start switched off, and see nothing of the kernel. The first has samples without the stack.
int open_burst_event(int thread, std::int64_t period_ns);
int open_hardware_counter(int thread, std::uint64_t what, int leader = -1);

// Whether this kernel sends a CPU timer's signal only on the way back to the program. An older one sends it
// from the tick, and so can end a system call with EINTR.
bool timers_spare_system_calls();

// Half of what an ordinary user may lock for each CPU.
inline constexpr std::size_t perf_buffer_bytes = 256 << 10;

// Linux counts perf's buffers against the `ulimit -l` that a program's io_uring needs too. So the ranks of a
// host together take no more than a quarter of it.
std::size_t perf_buffers_for_each_of(std::size_t ranks);
bool timers_harm_less_than_perf();

}  // namespace mpiwhy::formats::journal
