#include "analyzer/predict/prediction.hpp"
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

// As in a trace that was thinned: 10 s of set-up with one large message are whole. Then a ping-pong goes on
// for 40 s, of which a tenth is in windows.
class ThinnedRecording : public TraceTest {
 protected:
  static constexpr double messages = 40'000, tolerance = 0.03;

  void write() {
    Trace trace = new_trace({0, 1});
    trace.set_property(formats::archive::property::totals, "1000 0 0 0");
    for (const Rank rank : {0, 1}) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      pass(thread, rank, 0, 0s, 100'000'000);
      thread.call("MPI_Barrier", 9s, 9s, {Collective{}}).recording(10s, false);
      for (int window = 0; window < 40; ++window) {
        const Time begin = 10s + window * 1s + 450ms;
        thread.recording(begin, true);
        for (int i = 0; i < 100; ++i) pass(thread, rank, i % 2, begin + i * 1ms, 8);
        thread.recording(begin + 100ms, false);
      }
      thread.recording(50s, true).finalize(50010ms, 50010ms);
    }
    trace.finish();
  }

 private:
  // The sender works for 0.9 ms, and the message takes 0.1 ms.
  static void pass(synthetic::ThreadWriter& thread, Rank rank, Rank sender, Time from, std::uint64_t bytes) {
    const auto tag = static_cast<std::uint32_t>(from / 1ms);
    if (rank == sender)
      thread.call("MPI_Send", from + 900us, from + 900us, {Send{1 - rank, bytes, tag}});
    else
      thread.call("MPI_Recv", from + 1us, from + 1ms, {Receive{sender, bytes, tag}});
  }
};

TEST_F(ThinnedRecording, WhatHappenedOnceWhileItWasWholeCountsOnce) {
  write();
  const mpiwhy::Run run = measure_trace(last_folder(), {});
  EXPECT_EQ(run.traffic.network[std::bit_width(100'000'000U)].count, 1);
  EXPECT_NEAR(run.traffic.network[std::bit_width(8U)].count, messages, tolerance * messages);
  const mpiwhy::Run part = measure_trace(last_folder(), {.selection = {Interval{5s, 30s}}});
  EXPECT_EQ(functions_of(part).at("MPI_Barrier").calls, 2);
}

TEST_F(ThinnedRecording, APredictionWeighsEachWindow) {
  write();
  SoleWorker worker;
  const Study study(last_folder(), worker, {.keep_transfers = true});
  const predict::Prediction prediction =
      predict::predict(study, measure_trace(last_folder(), {}), {.latency = 1.1e-3});
  EXPECT_NEAR(prediction.predicted.likely, 50 + messages * 1e-3, tolerance * messages * 1e-3);
}

TEST_F(ThinnedRecording, ACollectiveWithoutRecordsMayBeWaiting) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1})
    trace.thread(rank).init(0s, 0s).call("MPI_Allreduce", (1 + rank) * 1s, 2s).finalize(2s, 2s);
  EXPECT_EQ(run_of(trace).ranks[0].unexplained.local, 1s);
}

}  // namespace
}  // namespace mpiwhy::test
