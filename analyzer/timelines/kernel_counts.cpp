// System time comes in the scheduler's ticks, so one window's means nothing and only sums do. MPI may have
// spent all of its calls in the kernel, so their whole length is taken off.

#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

namespace field = formats::archive;

constexpr Time reading_a_sample = std::chrono::microseconds(10);
// A window that is this many times as long as its calls tells of the program, and not of MPI.
constexpr int mostly_outside = 4;

}  // namespace

KernelCounts count_kernels_work(const Timeline& timeline, std::span<const TimedSample> samples) {
  const field::SampleFields missing = samples.front().sample.missing | samples.back().sample.missing;
  KernelCounts counts{.known = !missing[field::system_ns] && !missing[field::page_faults],
                      .knows_io = !missing[field::written_bytes]};
  if (!counts.known) return counts;
  const Thread& thread = timeline.threads[0];
  CallIndex next = thread.first;
  Time in_mixed_windows{};
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const TimedSample &before = samples[i - 1], &after = samples[i];
    if (before.follows_gap || after.follows_gap) continue;
    while (next < thread.end && timeline.calls[next].leave <= before.time) ++next;
    // As with a call, all of a pause may have been spent in the kernel.
    Time in_calls = overlap(timeline.pauses, {before.time, after.time});
    if (2 * in_calls > after.time - before.time) continue;
    for (CallIndex call = next; call < thread.end && timeline.calls[call].enter < after.time; ++call)
      in_calls += std::min(timeline.calls[call].leave, after.time) -
                  std::max(timeline.calls[call].enter, before.time);

    const std::uint64_t bytes = after.file_bytes_since(before);
    const std::uint64_t written = std::min(bytes, after.rise_since(before, field::written_bytes));
    counts.written_bytes += written;
    counts.read_bytes += bytes - written;
    const Time length = after.time - before.time;
    if (length - in_calls < length / mostly_outside) continue;

    const Time outside = Time(after.rise_since(before, field::system_ns)) - in_calls - reading_a_sample;
    (mostly_outside * in_calls < length ? counts.time : in_mixed_windows) += outside;
    counts.page_faults += after.rise_since(before, field::page_faults);
    counts.io_calls += bytes > 0 ? after.rise_since(before, field::io_calls) : 0;
    counts.io_bytes += bytes;
  }
  counts.time = std::max(counts.time, Time{}) + std::max(in_mixed_windows, Time{});
  return counts;
}

}  // namespace mpiwhy
