#include "analyzer/timelines/passes.hpp"

#include <map>
#include <utility>

namespace mpiwhy {
namespace {

using namespace std::chrono_literals;
namespace field = formats::archive;

// A sample is read a little after its event, so smaller differences are noise.
constexpr Time least_off_cpu = 10us;
// No sleep, and hardly any preemption, is shorter.
constexpr Time long_interval = 30us;
// Less than a disk block may be a progress line before a sleep just as well as a slow file.
constexpr std::uint64_t telling_io_bytes = 512;
// Nor does a block explain more sleep than a few of a disk's seeks take.
constexpr Time slowest_block = 50ms;

// What happened between two samples.
struct Window {
  Time from{}, to{};
  Time queued{}, idle{}, asleep{}, one_wait{}, recorder{};
  Time one_absence{};  // the mean stretch off the CPU
  std::uint64_t io_bytes = 0;
  bool tells_why_asleep = false;
};

class WindowReader {
 public:
  explicit WindowReader(Scheduling& totals) : totals_(totals) {}

  Window read(const TimedSample& before, const TimedSample& after, Time paused) {
    const field::SampleFields missing = before.sample.missing | after.sample.missing;
    const auto rise = [&](field::SampleField name) { return after.rise_since(before, name); };
    const Time running(rise(field::thread_cpu_ns));
    const Time other_threads = std::max(Time(rise(field::process_cpu_ns)) - running, Time{});
    Window window{before.time, after.time};
    window.recorder = Time(rise(field::storage_wait_ns));
    const Time absent = std::max(after.time - before.time - running - window.recorder, Time{});
    // What a pause can account for is not laid on the time around it.
    const Time off_cpu = std::max(absent - paused, Time{});
    // Waits for a CPU come first, so that only a sleep that cannot fit into the pause is left.
    const Time queued(rise(field::run_queue_ns));
    const Time run_queue = paused == Time{} ? queued : std::min(queued, off_cpu);

    // Reading the clocks invites preemption, whose wait then shows one sample before its wall time does.
    window.queued = std::min(run_queue + carried_, off_cpu);
    carried_ = std::min(run_queue + carried_ - window.queued, run_queue);
    window.one_wait = window.queued / std::max<std::uint64_t>(rise(field::timeslices), 1);
    window.one_absence = off_cpu / std::max<std::uint64_t>(rise(field::timeslices), 1);
    window.idle = off_cpu - window.queued;
    if (window.idle < least_off_cpu) window.idle = {};
    if (rise(field::voluntary_switches) == 0 && !missing[field::voluntary_switches]) {
      totals_.throttled += window.idle;
      window.queued += std::exchange(window.idle, Time{});
    }
    window.asleep = std::max(window.idle - other_threads, Time{});
    const Time children = std::min(window.asleep, Time(rise(field::children_cpu_ns)));
    window.asleep -= children;
    totals_.awaiting_children += children;
    window.io_bytes = after.file_bytes_since(before);
    window.tells_why_asleep =
        !missing[field::io_bytes] && !missing[field::voluntary_switches] && !missing[field::process_cpu_ns];
    totals_.queued += window.queued;
    totals_.thread_cpu += running;
    totals_.process_cpu += running + other_threads;
    return window;
  }

 private:
  Scheduling& totals_;
  Time carried_{};
};

// Samples are thinned, so a window can span many intervals. Its time off the CPU goes to the long ones first,
// then to short steps, then to calls, where MPI yields, and last to short gaps; within each tier in
// proportion.
class StallSpreader {
 public:
  StallSpreader(Timeline& timeline, const Thread& thread)
      : timeline_(timeline), thread_(thread), next_(thread.first) {}

  void spread(const Window& window) {
    while (next_ < thread_.end && timeline_.calls[next_].leave <= window.from) ++next_;
    spread_off_cpu(window);
    if (window.recorder > Time{}) charge_recorder(window);
  }

 private:
  void spread_off_cpu(const Window& window) {
    const Time off_cpu = window.queued + window.idle;
    if (off_cpu < least_off_cpu) return;
    const Time least_first = has_short_steps(window) ? window.one_absence / 2 : Time{};
    const auto tier = [&](bool in_call, Time length) -> std::size_t {
      if (length < long_interval) return in_call ? 2 : 3;
      return length >= least_first ? 0 : 1;
    };
    std::array<Time, 4> capacity{};
    for_each_interval(
        window, [&](CallIndex, bool in_call, Time length) { capacity[tier(in_call, length)] += length; });
    std::array<double, capacity.size()> share{};
    Time left = off_cpu;
    for (std::size_t i = 0; i < capacity.size(); ++i) {
      const Time taken = std::min(left, capacity[i]);
      share[i] = part_of(taken, capacity[i]);
      left -= taken;
    }
    Time asleep{};
    for_each_interval(window, [&](CallIndex call, bool in_call, Time length) {
      const Time off = scaled(length, share[tier(in_call, length)]);
      if (off > Time{}) asleep += charge(stall_at(call), in_call, off, window);
    });
    if (window.tells_why_asleep) note_sleep(asleep, window.io_bytes);
  }

  // Whether many long intervals are too short for a stretch off the CPU, and so are the program's own steps.
  bool has_short_steps(const Window& window) const {
    constexpr int many = 8;
    int count = 0;
    Time total{};
    for_each_interval(window, [&](CallIndex, bool, Time length) {
      if (length < long_interval || 2 * length >= window.one_absence) return;
      ++count;
      total += length;
    });
    return count >= many && many * total >= window.queued + window.idle;
  }

  // Such a wait is long, and so a sample ends its interval.
  void charge_recorder(const Window& window) {
    CallIndex last = next_;
    while (last + 1 < thread_.end && timeline_.calls[last].leave < window.to) ++last;
    if (last == thread_.end) return;
    Call& call = timeline_.calls[last];
    if (call.enter < window.to)
      call.unexplained = true;
    else
      stall_at(last).gap_recorder +=
          std::min(window.recorder, call.enter - timeline_.gap_start(thread_, last));
  }

  template <typename Visit>
  void for_each_interval(const Window& window, const Visit& visit) const {
    const Interval whole{window.from, window.to};
    for (CallIndex i = next_; i < thread_.end && timeline_.gap_start(thread_, i) < window.to; ++i) {
      const Call& call = timeline_.calls[i];
      const Interval gap{timeline_.gap_start(thread_, i), call.enter};
      const Time paused = timeline_.pauses.empty() ? Time{} : overlap(timeline_.pauses, whole.within(gap));
      visit(i, false, whole.overlap(gap) - paused);
      visit(i, true, whole.overlap({call.enter, call.leave}));
    }
  }

  Stall& stall_at(CallIndex call) {
    if (!timeline_.calls[call].stalled) timeline_.stalls.push_back({call});
    timeline_.calls[call].stalled = true;
    return timeline_.stalls.back();
  }

  // Returns the time asleep outside MPI.
  static Time charge(Stall& stall, bool in_call, Time off, const Window& window) {
    const Time queued = scaled(off, part_of(window.queued, window.queued + window.idle));
    if (in_call) {
      stall.queued += queued;
      stall.one_wait = std::max(stall.one_wait, window.one_wait);
      return {};
    }
    const Time asleep = scaled(off - queued, part_of(window.asleep, window.idle));
    stall.gap_queued += queued;
    stall.gap_idle += off - queued;
    stall.gap_asleep += asleep;
    stall.gap_io = stall.gap_io || window.io_bytes >= telling_io_bytes;
    return asleep;
  }

  void note_sleep(Time asleep, std::uint64_t io_bytes) {
    if (asleep == Time{}) return;
    Scheduling& totals = timeline_.figures.scheduling;
    totals.io_bytes += io_bytes;
    if (asleep <= slowest_block * static_cast<Time::rep>(io_bytes / telling_io_bytes))
      totals.asleep_with_io += asleep;
    if (io_bytes == 0) totals.asleep_without_io += asleep;
  }

  Timeline& timeline_;
  const Thread& thread_;
  CallIndex next_;
};

// The scheduler is asked at MPI calls, so it tells nothing of a killed rank after its last one. There the
// samples of the code show when the main thread slept.
std::vector<Window> sleeps_within(const Timeline& timeline, Interval tail) {
  // The last samples are lost with the process.
  constexpr Time longest_unsaved = 2s;
  std::vector<Window> sleeps;
  bool sleeps_on = false;
  Time last_seen = tail.begin, other_threads{};
  const auto sleep_until = [&](Time time) {
    Window& sleep = sleeps.back();
    sleep.to = time;
    sleep.idle = sleep.to - sleep.from;
    sleep.asleep = std::max(sleep.idle - other_threads, Time{});
  };
  for (const formats::otf2::CodeSample& sample : timeline.code_samples) {
    if (sample.time <= tail.begin || sample.time > tail.end) continue;
    if (sample.thread != 0) {
      other_threads += sample.weight;
      continue;
    }
    // Samples that fell in the kernel may be missing, so the time since the last one need not be sleep.
    if (is_asleep(sample.doing) && !sleeps_on)
      sleeps.push_back({std::max(last_seen, sample.time - 2 * sample.weight)});
    sleeps_on = is_asleep(sample.doing);
    last_seen = sample.time;
    if (sleeps_on)
      sleep_until(last_seen);
    else
      other_threads = {};
  }
  if (sleeps_on) sleep_until(std::min(tail.end, last_seen + longest_unsaved));
  return sleeps;
}

void note_cpus(Scheduling& totals, std::span<const TimedSample> samples) {
  std::map<std::uint64_t, Time> time_on_cpu;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const field::Sample& sample = samples[i].sample;
    if (!sample.missing[field::cpu] && !samples[i].follows_gap)
      time_on_cpu[sample.values[field::cpu]] += samples[i].time - samples[i - 1].time;
  }
  if (time_on_cpu.empty()) return;
  totals.usual_cpu =
      std::ranges::max_element(time_on_cpu, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

bool tells_time_off_cpu(const field::Sample& sample) {
  return !sample.missing[field::thread_cpu_ns] && !sample.missing[field::run_queue_ns];
}

void assign_stalls(Timeline& timeline, const Thread& thread, std::span<const TimedSample> samples,
                   Interval part) {
  if (samples.empty()) return;
  const Time end = std::min(timeline.calls[thread.end - 1].enter, part.end);
  while (samples.size() > 1 && samples[1].time <= std::max(thread.start, part.begin))
    samples = samples.subspan(1);
  while (samples.size() > 1 && samples[samples.size() - 2].time >= end)
    samples = samples.first(samples.size() - 1);
  const bool main = &thread == timeline.threads.data();
  Interval tail{std::max(samples.back().time, thread.start), end};
  for (const Interval& gap : timeline.gaps) tail.begin = std::max(tail.begin, gap.end);
  const std::vector<Window> last_sleeps = main ? sleeps_within(timeline, tail) : std::vector<Window>();
  if (samples.size() < 2 && last_sleeps.empty()) return;

  Scheduling of_other_thread;
  WindowReader windows(main ? timeline.figures.scheduling : of_other_thread);
  StallSpreader spreader(timeline, thread);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    if (samples[i].follows_gap) continue;
    const Time paused = overlap(timeline.pauses, {samples[i - 1].time, samples[i].time});
    spreader.spread(windows.read(samples[i - 1], samples[i], paused));
  }
  for (const Window& sleep : last_sleeps) spreader.spread(sleep);
  if (main) {
    note_cpus(timeline.figures.scheduling, samples);
    timeline.figures.kernel = count_kernels_work(timeline, samples);
  }
  timeline.figures.sampled = true;
}

}  // namespace mpiwhy
