#include "interposer/sampling/scheduler_counters.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <utility>

#include "interposer/host/clock.hpp"
#include "interposer/host/own_process.hpp"

namespace mpiwhy::interposer {
namespace {

namespace archive = formats::archive;

// Counters take at most 1/64 of the descriptors that the application may have: those of 8 threads out of
// 1,024.
constexpr std::uint64_t descriptors_per_thread = 128;
std::atomic<std::uint64_t> open_counters = 0;

// The kernel's ids for the calling thread's time as the ticks count it. getrusage() smooths that, and so
// carries one interval's system time into the next.
constexpr clockid_t all_ticks_clock = -4, user_ticks_clock = -3;

constexpr std::array threads_own = {archive::voluntary_switches, archive::page_faults,   archive::system_ns,
                                    archive::thread_cpu_ns,      archive::run_queue_ns,  archive::timeslices,
                                    archive::io_bytes,           archive::written_bytes, archive::io_calls};

// Fills `numbers` with the first ones in a small /proc file. Returns the bytes read.
[[gnu::noinline]] std::size_t read_numbers(const OwnedFile& file, std::span<std::uint64_t> numbers) {
  std::array<char, 128> text;
  // Not pread(), at which a cancelled thread would end.
  const ssize_t bytes = syscall(SYS_pread64, file.descriptor(), text.data(), text.size(), 0);
  const auto is_digit = [&](ssize_t at) { return text[at] >= '0' && text[at] <= '9'; };
  ssize_t at = 0;
  for (std::uint64_t& number : numbers) {
    while (at < bytes && !is_digit(at)) ++at;
    for (number = 0; at < bytes && is_digit(at); ++at) number = 10 * number + (text[at] - '0');
  }
  return std::max<ssize_t>(bytes, 0);
}

// Apart, to need less stack at a time.
[[gnu::noinline]] void read_usage(journal::Sample& sample) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  sample.values[archive::voluntary_switches] = usage.ru_nvcsw;
  sample.values[archive::page_faults] = page_faults_in(usage);
  getrusage(RUSAGE_CHILDREN, &usage);
  sample.values[archive::children_cpu_ns] =
      cpu_ns_in(usage) - std::min(own_children_cpu_ns.load(), cpu_ns_in(usage));
}

// Independent additions fill the core, so they are slowed by its other hyper-thread, as by a lower clock
// rate. The first try may miss the caches.
[[gnu::noinline]] std::uint64_t probe_core() {
  constexpr std::uint64_t turns = 512;
  std::int64_t least_ns = INT64_MAX, now_ns = read_nanoseconds(CLOCK_MONOTONIC);
  for (int tries = 0; tries < 2; ++tries) {
    for (std::uint64_t turn = 0, a = 0, b = 0, c = 0, d = 0, e = 0, f = 0; turn < turns; ++turn) {
      a += turn, b ^= turn, c += turn, d ^= turn, e += turn, f ^= turn;
      asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(turn));
    }
    const std::int64_t before_ns = std::exchange(now_ns, read_nanoseconds(CLOCK_MONOTONIC));
    least_ns = std::min(least_ns, now_ns - before_ns);
  }
  return least_ns;
}

}  // namespace

void SchedulerCounters::close() {
  if (!schedstat_.is_open()) return;
  if (journal::Sample last; read({}, last)) {
    for (const auto field : threads_own) of_earlier_threads_[field] = last.values[field];
    ++of_earlier_threads_[archive::voluntary_switches];
  }
  own_io_ = programs_io_ = {};
  schedstat_.close();
  io_.close();
  --open_counters;
}

void SchedulerCounters::open() {
  if (schedstat_.is_open()) return;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  if (open_counters++ <= (descriptors.rlim_cur - 1) / descriptors_per_thread &&
      schedstat_.open("/proc/thread-self/schedstat", O_RDONLY))
    io_.open("/proc/thread-self/io", O_RDONLY);
  else
    --open_counters;
}

// What the writer thread does for the thread is told as the thread's own, so that waiting for it is not taken
// for sleep.
bool SchedulerCounters::read(const Delay& delay, journal::Sample& sample) {
  if (!schedstat_.still_ours()) return false;
  sample.values[archive::probe_ns] = probe_core();
  read_usage(sample);
  sample.values[archive::voluntary_switches] -= delay.sleeps;
  sample.values[archive::storage_wait_ns] = delay.storage_ns;
  read_io(sample);
  const std::int64_t user_ns = read_nanoseconds(user_ticks_clock);
  sample.values[archive::system_ns] = read_nanoseconds(all_ticks_clock) - user_ns;
  sample.values[archive::process_cpu_ns] = read_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  sample.values[archive::thread_cpu_ns] = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + delay.working_ns;
  // Last, because asking for the CPU time makes the scheduler notice a used-up time slice.
  std::array<std::uint64_t, 3> schedstat;
  note_own_read(read_numbers(schedstat_, schedstat));
  sample.values[archive::run_queue_ns] = schedstat[1] + delay.queued_ns;
  sample.values[archive::timeslices] = schedstat[2];
  sample.values[archive::cpu] = std::max(sched_getcpu(), 0);
  for (const auto field : threads_own) sample.values[field] += of_earlier_threads_[field];
  return schedstat[2] != 0;
}

void SchedulerCounters::note_own_read(std::size_t bytes) {
  own_io_[0] += bytes;
  ++own_io_[2];
}

void SchedulerCounters::read_io(journal::Sample& sample) {
  IoCounts all{};
  const bool is_known = io_.still_ours();
  const std::size_t just_read = is_known ? read_numbers(io_, all) : 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] > own_io_[i] + programs_io_[i])
      (disown_next_ ? own_io_ : programs_io_)[i] += all[i] - own_io_[i] - programs_io_[i];
  }
  disown_next_ = false;
  note_own_read(just_read);
  const auto [read, written, reads, writes] = programs_io_;
  sample.values[archive::io_bytes] = read + written;
  sample.values[archive::written_bytes] = written;
  sample.values[archive::io_calls] = reads + writes;
  for (const auto field : {archive::io_bytes, archive::written_bytes, archive::io_calls})
    sample.missing[field] = !is_known;
}

}  // namespace mpiwhy::interposer
