#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class LongRecording : public TraceTest {
 protected:
  static constexpr int windows = 41;
  static constexpr Time step = 1ms;

  // A window begins each second. In every other one, the ranks wait for a CPU for 80% of the time.
  Trace& write(int steps_in_window, Time queued_in_gap) {
    begin_long_trace();
    for (Rank rank = 0; rank < 2; ++rank) {
      auto& thread = trace_->thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      Time now{};
      queued_ = {};
      for (int window = 0; window < windows; ++window) {
        if (window > 0) {
          thread.recording(now, false);
          now = window * 1s;
          queued_ += queued_in_gap;
          thread.sample(now, sample_of(now - queued_, queued_)).recording(now, true);
        }
        for (int i = 0; i < steps_in_window; ++i) {
          now += step;
          queued_ += window % 2 * step * 4 / 5;
          thread.sample(now, sample_of(now - queued_, queued_)).call("MPI_Comm_rank", now, now);
        }
      }
      thread.finalize(now, now);
    }
    return *trace_;
  }

  // Each second has a window, which `extent(rank, window)` places within it. They only compute.
  Trace& write_windows(const std::function<Interval(Rank, int)>& extent) {
    begin_long_trace();
    for (Rank rank = 0; rank < 2; ++rank) {
      auto& thread = trace_->thread(rank).init(0s, 0s);
      Time now{};
      for (int window = 0; window < windows; ++window) {
        const auto [begin, end] = extent(rank, window);
        if (window > 0) thread.recording(now, false).recording(window * 1s + begin, true);
        now = window * 1s + end;
        thread.call("MPI_Comm_rank", now, now);
      }
      thread.finalize(now, now);
    }
    return *trace_;
  }

  double seconds_queued() const { return seconds(queued_); }

 private:
  void begin_long_trace() {
    trace_.emplace(new_folder(), std::vector<std::uint32_t>(2));
    trace_->set_property(formats::archive::property::totals, "1000 0 0 0");
  }

  std::optional<Trace> trace_;
  Time queued_{};
};

// The windows alone would say 40% each time.
TEST_F(LongRecording, WindowsAreWeighedToAgreeWithTheSchedulersCounts) {
  for (const Time queued_in_gap : {150ms, 400ms, 650ms}) {
    const mpiwhy::Run run = run_of(write(10, queued_in_gap));
    EXPECT_NEAR(cause_of(run, Cause::cpu_contention), seconds_queued(), 0.01);
  }
}

TEST_F(LongRecording, APartIsWeighedByItsOwnCounts) {
  write(10, 190ms).finish();
  const mpiwhy::Run run = measure_trace(last_folder(), {.selection = {Interval{10s, 30s}}});
  EXPECT_NEAR(cause_of(run, Cause::cpu_contention), 20 * 0.190 + 10 * 0.008, 0.01);
}

// A window holds a number of calls, so a pause makes it long, and one without a pause looks short.
TEST_F(LongRecording, AShortWindowBetweenLongOnesCounts) {
  const mpiwhy::Run run = run_of(write_windows([](Rank, int window) {
    return Interval{0ms, window % 2 == 1 ? 3ms : 50ms};
  }));
  EXPECT_EQ(run.estimate.value().windows, windows);
}

TEST_F(LongRecording, WindowsThatMerelyTouchDoNotCount) {
  const mpiwhy::Run run = run_of(write_windows([](Rank rank, int window) {
    return rank == 1 && window % 2 == 1 ? Interval{47ms, 97ms} : Interval{0ms, 50ms};
  }));
  EXPECT_EQ(run.estimate.value().windows, windows - windows / 2);
}

TEST_F(LongRecording, WindowsOfFewStepsAreCalledRough) {
  const auto warns = [&](int steps_in_window) {
    return std::ranges::any_of(
        report_of(write(steps_in_window, 400ms)).warnings,
        [](const std::string& text) { return text.find("dates are rough") != std::string::npos; });
  };
  EXPECT_TRUE(warns(2));
  EXPECT_FALSE(warns(10));
}

}  // namespace
}  // namespace mpiwhy::test
