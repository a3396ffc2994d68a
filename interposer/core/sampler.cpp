#include "interposer/core/sampler.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "interposer/core/clock.hpp"

namespace mpiwhy::interposer {
namespace {

namespace archive = formats::archive;

// Samplers take at most 1/64 of the descriptors that the application may have: those of 8 threads out of
// 1,024.
constexpr std::uint64_t descriptors_per_sampler = 128;
std::atomic<std::uint64_t> open_samplers = 0;

// Fills `numbers` with the first ones in a small /proc file. Returns the bytes read.
std::size_t read_numbers(const OwnedFile& file, std::span<std::uint64_t> numbers) {
  std::array<char, 96> text;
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

}  // namespace

Sampler::~Sampler() {
  if (schedstat_.is_open()) --open_samplers;
}

void Sampler::open() {
  if (schedstat_.is_open()) return;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  if (open_samplers++ <= (descriptors.rlim_cur - 1) / descriptors_per_sampler &&
      schedstat_.open("/proc/thread-self/schedstat", O_RDONLY))
    io_.open("/proc/thread-self/io", O_RDONLY);
  else
    --open_samplers;
}

// What the scribe does for the thread is told as the thread's own, so that waiting for it is not taken for
// sleep.
bool Sampler::read(const Delay& delay, journal::Sample& sample) {
  if (!schedstat_.is_open()) return false;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  sample.values[archive::voluntary_switches] = usage.ru_nvcsw - delay.sleeps;
  sample.values[archive::storage_wait_ns] = delay.storage_ns;
  sample.values[archive::io_bytes] = read_io_bytes();
  sample.missing[archive::io_bytes] = !io_.is_open();
  sample.values[archive::process_cpu_ns] = read_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  sample.values[archive::thread_cpu_ns] = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + delay.working_ns;
  // Last, because asking for the CPU time makes the scheduler notice a used-up time slice.
  std::array<std::uint64_t, 3> schedstat;
  bytes_read_ += read_numbers(schedstat_, schedstat);
  sample.values[archive::run_queue_ns] = schedstat[1] + delay.queued_ns;
  sample.values[archive::timeslices] = schedstat[2];
  sample.values[archive::cpu] = std::max(sched_getcpu(), 0);
  return schedstat[2] != 0;
}

std::uint64_t Sampler::read_io_bytes() {
  std::array<std::uint64_t, 2> read_and_written;
  const std::size_t just_read = read_numbers(io_, read_and_written);
  const std::uint64_t all = read_and_written[0] + read_and_written[1];
  if (all > bytes_read_ + io_bytes_)
    (disown_next_ ? bytes_read_ : io_bytes_) += all - bytes_read_ - io_bytes_;
  disown_next_ = false;
  bytes_read_ += just_read;
  return io_bytes_;
}

}  // namespace mpiwhy::interposer
