#pragma once

#include <array>

#include "interposer/contract/contract.hpp"
#include "interposer/sampling/sample_pace.hpp"
#include "interposer/sampling/scheduler_counters.hpp"
#include "interposer/storage/ring.hpp"
#include "interposer/threads/poll_run.hpp"
#include "interposer/threads/sites.hpp"

namespace mpiwhy::interposer {

enum class Mode : std::uint8_t {
  tracing,
  paused,    // by MPI_Pcontrol
  counting,  // the timeline has stopped; only the totals per function go on
  off,
};

struct OpenCall {
  std::uint32_t function = 0;
  std::uint32_t site = 0;
  Ticks entered = 0;
};

// One thread's recording. Only that thread uses it, so nothing here locks. It is never destroyed: once the
// thread has ended, another may go on with it.
struct Thread {
  Thread(std::uint32_t ring_words, WriterThread& writer, void (*on_stuck_ring)())
      : ring(ring_words, writer), review_at(ring_words / 2), polls(ring), sites(ring, on_stuck_ring) {}

  // The time for an enter or leave. If it ends a long interval, a scheduler sample goes first.
  [[gnu::always_inline]] Ticks stamp() {
    const Ticks now = Clock::now();
    return __builtin_expect(now - last_time <= long_interval, 1) ? now : end_long_interval(now);
  }
  [[gnu::always_inline]] void put_timed(journal::Kind kind, std::uint32_t field, Ticks time) {
    ring.put(journal::timed_head(kind, field, time - last_time));
    last_time = time;
  }
  [[gnu::always_inline]] void put_enter() { put_timed(journal::Kind::enter, call.site, call.entered); }

  // Ranks that wait for each other would lose the sum of their flushes if each flushed when its ring was
  // full. They mostly communicate equally often, so at a fixed count they flush at the same time.
  void count_step() {
    constexpr std::uint64_t steps_per_flush = 4096;
    if (++steps_ % steps_per_flush == 0 && ring.attached()) review_at = 0;
  }
  void count_aside() { ++asides_; }
  std::uint64_t steps() const { return steps_; }
  std::uint64_t calls() const { return steps_ + asides_; }

  Ticks end_long_interval(Ticks now, bool always_sample = false) noexcept;
  // These are about the open call. The first dates it, and says whether it is to be folded if it fails.
  bool begin_poll() noexcept;
  // For one that began without the clock, and turns out to be worth a record.
  void date_untimed_poll(bool was_seen_inside) noexcept;
  void end_recorded_poll(bool has_failed) noexcept;
  void follow(const Options& options) {
    folds_all_polls = options.fold_polls;
    records_every_call = options.every_call;
  }
  void expect_another_owner() { pace_ = {}; }

  Ring ring;
  std::uint64_t review_at;          // position at which to flush, and to check the size
  std::uint32_t epoch = 0;          // of the process's state, when `mode` was derived from it
  std::uint32_t tracing_epoch = 0;  // the same while the mode is `tracing`, or else 0
  Mode mode = Mode::tracing;
  bool folds_all_polls = false, records_every_call = false;
  bool has_seen_nested_call = false;
  Ticks last_time = 0;
  Ticks long_interval = Clock::from_microseconds(100);
  OpenCall call;  // the outermost
  std::uint64_t reviewed_calls = 0;
  std::uint64_t reviewed_position = 0;
  std::int64_t reserved_bytes = 0;  // of the budget
  PollRun polls;
  SchedulerCounters counters;
  Sites sites;
  // For the open call's handler, as the application's stack may have no room for it.
  alignas(std::max_align_t) std::array<std::byte, 2560> scratch;
  // Hashes of where calls came from that were found to be nested.
  std::array<std::uint64_t, 64> nested_calls{};

 private:
  std::uint64_t steps_ = 0;
  std::uint64_t asides_ = 0;
  SamplePace pace_;
  journal::Sample sample_;  // here, to be off the application's stack
};

}  // namespace mpiwhy::interposer
