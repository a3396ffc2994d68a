#include "analyzer/compare/diff.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/model/windows.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class Pauses : public TraceTest {
 protected:
  struct Part {
    Time paused, working;
  };

  // Each rank pauses, works, and meets the others in an instant barrier. It sleeps through its pause.
  mpiwhy::Run run_with(const std::vector<Part>& ranks) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks.size()));
    Time end{};
    for (const auto& [paused, working] : ranks) end = std::max(end, paused + working);
    for (Rank rank = 0; rank < ranks.size(); ++rank) {
      const auto [paused, working] = ranks[rank];
      auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      if (paused > 0s)
        thread.call("MPI_Pcontrol", 0s, 0s)
            .recording(0s, false)
            .recording(paused, true)
            .call("MPI_Pcontrol", paused, paused);
      thread.sample(paused + working, sample_of(working, 0s, 1))
          .call("MPI_Barrier", paused + working, end, {Collective{}})
          .finalize(end, end);
    }
    return run_of(trace);
  }

  // Untraced, imbalance and compute, which must be all of the run.
  static void expect_causes(const mpiwhy::Run& run, double untraced, double imbalance, double compute) {
    EXPECT_NEAR(cause_of(run, Cause::untraced), untraced, 1e-6);
    EXPECT_NEAR(cause_of(run, Cause::imbalance), imbalance, 1e-6);
    EXPECT_NEAR(cause_of(run, Cause::compute), compute, 1e-6);
    EXPECT_NEAR(seconds(run.wall), untraced + imbalance + compute, 1e-6);
  }
};

TEST_F(Pauses, APauseIsNeitherComputingNorSleep) {
  const mpiwhy::Run run = run_with({{5s, 2s}, {5s, 2s}});
  expect_causes(run, 5, 0, 2);
  EXPECT_EQ(run.ranks[0].compute, 2s);
  EXPECT_EQ(first_of(make_report(run).findings), "none");
}

TEST_F(Pauses, WaitingForAPausedRankIsUntraced) { expect_causes(run_with({{5s, 2s}, {0s, 2s}}), 5, 0, 2); }

TEST_F(Pauses, ARankThatIsPausedWhileAnotherWorksIsNotKnownToBeIdle) {
  expect_causes(run_with({{4s, 2s}, {0s, 6s}}), 2, 0, 4);
}

TEST_F(Pauses, AnImbalanceBesideAPauseStays) { expect_causes(run_with({{5s, 4s}, {5s, 2s}}), 5, 1, 3); }

// One pair of samples spans both.
TEST_F(Pauses, SleepInAPauseDoesNotTurnALaterWaitForACpuIntoSleep) {
  Trace trace = new_trace({0});
  trace.thread(0)
      .sample_at_next_leave(sample_of(0s))
      .init(0s, 0s)
      .call("MPI_Pcontrol", 0s, 0s)
      .recording(5s, false)
      .recording(5s, true)
      .call("MPI_Pcontrol", 5s, 5s)
      .sample(8s, sample_of(2s, 1s, 1))
      .finalize(8s, 8s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(cause_of(run, Cause::untraced), 5);
  EXPECT_EQ(cause_of(run, Cause::cpu_contention), 1);
  EXPECT_EQ(cause_of(run, Cause::blocked), 0);
}

TEST_F(Pauses, ALongRecordingsGapBetweenTwoPausesIsNone) {
  Trace trace = new_trace({0});
  trace.set_property(property::totals, "1000 0 0 0");
  auto& thread = trace.thread(0).init(0s, 0s);
  for (const Time start : {1s, 10s}) {
    if (start == 10s) thread.recording(3s, false).recording(start, true);
    thread.call("MPI_Pcontrol", start, start)
        .recording(start, false)
        .recording(start + 1s, true)
        .call("MPI_Pcontrol", start + 1s, start + 1s);
  }
  thread.finalize(12s, 12s);
  EXPECT_TRUE(run_of(trace).estimate);
}

TEST(PausesInWindows, KeepTheirLengthsWhereAllAreKnown) {
  const std::vector<Interval> gaps{{1s, 10s}, {14s, 20s}, {25s, 39s}}, pauses{{11s, 13s}, {21s, 24s}};
  const Windows windows({0s, 40s}, {0s, 40s}, gaps, pauses);
  const auto spread = [&](Time time) { return windows.spread(windows.squeezed(time)); };
  for (const Interval& pause : pauses) EXPECT_EQ(spread(pause.end) - spread(pause.begin), pause.length());
  EXPECT_EQ(spread(40s), 40s);
}

TEST_F(Pauses, ARunWithoutAnyDoesNotListTheCause) {
  EXPECT_FALSE(run_with({{0s, 2s}, {0s, 2s}}).causes.lists(Cause::untraced));
}

TEST_F(Pauses, DiffChargesALongerPauseToNoOtherCause) {
  const auto diff = compare::diff_of({run_with({{0s, 2s}, {0s, 2s}})}, {run_with({{5s, 2s}, {5s, 2s}})});
  EXPECT_EQ(diff.causes[Cause::untraced], 5);
  EXPECT_EQ(diff.causes[Cause::compute], 0);
  EXPECT_EQ(first_of(diff.findings), "untraced/null");
}

TEST_F(Pauses, ScalingDoesNotTakeAPauseForWorkThatDoesNotDivide) {
  const auto scaling = compare::scaling_of({run_with({{4s, 2s}}), run_with({{4s, 1s}, {4s, 1s}})}, {});
  EXPECT_EQ(scaling.runs[1].causes[Cause::untraced], 4 - 4 / 2);
  EXPECT_EQ(scaling.runs[1].causes[Cause::compute], 0);
  EXPECT_EQ(first_of(scaling.runs[1].findings), "untraced/null");
}

}  // namespace
}  // namespace mpiwhy::test
