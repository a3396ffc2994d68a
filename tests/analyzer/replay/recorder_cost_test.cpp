#include "analyzer/compare/diff.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using testing::Contains, testing::Not;

// A call costs the recorder 800 us: half inside it, and half before it.
class OwnCost : public TraceTest {
 protected:
  static constexpr double tolerance = 2e-3;  // two calls

  Trace& begin(const std::vector<Time>& costs, bool has_price = true) {
    trace_.emplace(new_folder(), std::vector<std::uint32_t>(costs.size()));
    for (Rank rank = 0; rank < costs.size(); ++rank)
      trace_->set_property(rank, property::recorder_ns, std::to_string(costs[rank].count()));
    if (has_price) trace_->set_property(property::recorder_call_ns, "800000");
    return *trace_;
  }

  // One a millisecond: 200 us of the program's work, and nothing but the recorder in the call.
  static void make_calls(synthetic::ThreadWriter& thread, Time from, int count,
                         std::string_view function = "MPI_Comm_rank") {
    for (int i = 0; i < count; ++i) thread.call(function, from + i * 1ms + 599us, from + i * 1ms + 999us);
  }

  // Rank 0 makes 1000 calls, and rank 1 waits for it after its own work.
  Trace& write_chatty_rank(Time others_work, Time cost = 800ms, bool has_price = true) {
    Trace& trace = begin({cost, 0s}, has_price);
    auto& chatty = trace.thread(0).init(0s, 0s);
    make_calls(chatty, 0s, 1000);
    chatty.call("MPI_Barrier", 1s, 1s, {Collective{}}).finalize(1s, 1s);
    trace.thread(1).init(0s, 0s).call("MPI_Barrier", others_work, 1s, {Collective{}}).finalize(1s, 1s);
    return trace;
  }

  static double lost_in(const mpiwhy::Run& run) { return seconds(run.lost_to_recorder.value_or(-1s)); }

  static double sum_of_causes(const mpiwhy::Run& run) {
    double sum = 0;
    for (const Cause cause : all_causes) sum += run.causes.or_zero(cause);
    return sum;
  }

 private:
  std::optional<Trace> trace_;
};

TEST_F(OwnCost, MakesNoFindingOfARankWithManyCalls) {
  const Report report = report_of(write_chatty_rank(200ms));
  EXPECT_NEAR(lost_in(report.run), 0.8, tolerance);
  EXPECT_NEAR(computing_of(report.run), 0.2, tolerance);
  EXPECT_NEAR(sum_of_causes(report.run), 1, 1e-9);
  EXPECT_NEAR(seconds_of(report.places), 0.2, tolerance);
  EXPECT_EQ(first_of(report.findings), "none");
  EXPECT_THAT(report.warnings, Contains(HasSubstr("about 0.80 s longer, which is 80% of it")));
  // What was measured stays.
  EXPECT_EQ(report.run.ranks[0].compute, 600ms);
  EXPECT_EQ(report.run.ranks[1].waits.collective, 800ms);
}

// Alone, rank 0 would compute for 0.2 s, and rank 1 would wait for the rest of that.
TEST_F(OwnCost, IsNotInTheRatio) {
  for (const auto& [others_work, waiting] : {std::pair(200ms, 0.0), {100ms, 0.1}}) {
    const Report report = report_of(write_chatty_rank(others_work));
    EXPECT_NEAR(report.compute, (0.2 + seconds(others_work)) / 2, tolerance);
    EXPECT_NEAR(report.communication, waiting / 2, tolerance);
  }
}

TEST_F(OwnCost, StaysInTheCausesOfATraceWithoutThePriceOfACall) {
  const Report report = report_of(write_chatty_rank(200ms, 800ms, false));
  EXPECT_EQ(report.run.lost_to_recorder, std::nullopt);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::local_communication), 0.4);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("about 0.40 s a rank, 40% of the run")));
}

TEST_F(OwnCost, UncoversTheImbalanceThatItHid) {
  const mpiwhy::Run run = run_of(write_chatty_rank(600ms));
  EXPECT_NEAR(lost_in(run), 0.4, tolerance);
  EXPECT_NEAR(cause_of(run, Cause::imbalance), 0.6 - (0.6 + 0.2) / 2, tolerance);
}

TEST_F(OwnCost, MakesNoFindingByBeingEstimatedTooHigh) {
  const Report report = report_of(write_chatty_rank(200ms, 1s));
  EXPECT_NEAR(cause_of(report.run, Cause::imbalance), 0.1, tolerance);
  EXPECT_EQ(first_of(report.findings), "none");
  EXPECT_THAT(report.warnings, Contains(HasSubstr("not known well enough")));
}

TEST_F(OwnCost, TakesFlushesFromTheTimeBetweenCalls) {
  const mpiwhy::Run run = run_of(write_chatty_rank(100ms, 900ms));
  EXPECT_NEAR(lost_in(run), 0.9, tolerance);
  EXPECT_NEAR(seconds(run.ranks[0].useful), 0.1, tolerance);
}

TEST_F(OwnCost, IsNeverMoreThanTheRun) {
  const Report report = report_of(write_chatty_rank(0s, 50s));
  EXPECT_EQ(report.run.lost_to_recorder, 1s);
  EXPECT_NEAR(sum_of_causes(report.run), 1, 1e-9);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("100% of it")));
}

// The estimate sums over the threads, which paid side by side.
TEST_F(OwnCost, OfSeveralThreadsIsAShareOfEachOnesTime) {
  const auto warnings_with = [&](const char* threads) {
    Trace& trace = begin({2s}, false);
    trace.set_property(property::busy_threads, threads);
    make_calls(trace.thread(0).init(0s, 0s), 0s, 1000);
    trace.thread(0).finalize(1s, 1s);
    return report_of(trace).warnings;
  };
  EXPECT_THAT(warnings_with("4"), Contains(HasSubstr("about 0.50 s a thread, 50% of the run")));
  EXPECT_THAT(warnings_with("1"), Contains(HasSubstr("estimate is too high to tell")));
}

TEST_F(OwnCost, IsLeftAloneUnderOnePercent) {
  const Report report = report_of(write_chatty_rank(200ms, 9ms));
  EXPECT_EQ(report.run.lost_to_recorder, std::nullopt);
  EXPECT_THAT(report.warnings, Not(Contains(HasSubstr("Recording"))));
}

TEST_F(OwnCost, OfPollsThatOnlyWaitIsNotTakenFromTheRanksWork) {
  // Rank 0 polls in vain for 1 s, and then works for 1 s.
  Trace& trace = begin({800ms, 0s});
  auto& poller = trace.thread(0).init(0s, 0s).call("MPI_Irecv", 0s, 0s, {ReceivePosted{1}});
  for (int i = 0; i < 1000; ++i) poller.call("MPI_Test", i * 1ms, (i + 1) * 1ms);
  poller.call("MPI_Test", 1s, 1s, {Receive{.peer = 1, .bytes = 8, .request = 1}}).finalize(2s, 2s);
  trace.thread(1).init(0s, 0s).call("MPI_Send", 1s, 1s, {Send{0, 8}}).finalize(1s, 2s);
  const Report report = report_of(trace);
  EXPECT_NEAR(lost_in(report.run), 0, tolerance);
  EXPECT_THAT(report.warnings,
              Contains(HasSubstr("about 0.40 s a rank, 20% of the run. It made the run only")));
}

TEST_F(OwnCost, ChargesAFoldedCallATenthOfARecordedOne) {
  // 10,000 folded polls with work between them, a message after 2 s, and 1000 recorded calls. Rank 1 has
  // 1.9 s of work before it can be told, so rank 0 gains only 0.1 s before the message.
  Trace& trace = begin({1600ms, 0s});
  auto& thread = trace.thread(0).init(0s, 0s);
  thread.call("MPI_Iprobe", 0s, 1999ms, {synthetic::Folded{10'000, 400ms}})
      .call("MPI_Barrier", 2s, 2s, {Collective{}});
  make_calls(thread, 2s, 1000);
  thread.finalize(3s, 3s);
  trace.thread(1).init(0s, 0s).call("MPI_Barrier", 1900ms, 2s, {Collective{}}).finalize(2s, 3s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_NEAR(lost_in(run), 0.1 + 0.8, tolerance);
  EXPECT_NEAR(seconds(run.ranks[0].recorder), 1.6, tolerance);
}

TEST_F(OwnCost, IsSharedWithTheCallsAfterTheTimelinesEnd) {
  Trace& trace = begin({8s});
  trace.set_property(property::stopped, "max_size");
  trace.set_property(property::untraced_ns, "9000000000");
  trace.set_property(std::string(property::untraced_prefix) + "MPI_Comm_rank", "9000 0 0 0");
  make_calls(trace.thread(0).init(0s, 0s), 0s, 1000);
  const Report report = report_of(trace);
  EXPECT_NEAR(lost_in(report.run), 0.8, tolerance);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("about 8.00 s a rank, 80% of the run")));
}

TEST_F(OwnCost, OfAPartIsThatOfItsCalls) {
  write_chatty_rank(0s).finish();
  const mpiwhy::Run run = measure_trace(last_folder(), {.selection = {Interval{250ms, 750ms}}});
  EXPECT_NEAR(lost_in(run), 0.4, tolerance);
}

TEST_F(OwnCost, IsScaledUpWithTheWindows) {
  // Eleven windows of 100 calls, one a second.
  Trace& trace = begin({8080ms});
  trace.set_property(property::totals, "10100 0 0 0");
  auto& thread = trace.thread(0).init(0s, 0s);
  for (int window = 0; window <= 10; ++window) {
    if (window > 0) thread.recording(window * 1s - 900ms, false).recording(window * 1s, true);
    make_calls(thread, window * 1s, 100);
  }
  thread.finalize(10100ms, 10100ms);
  const Report report = report_of(trace);
  EXPECT_NEAR(lost_in(report.run), 8.08, 0.05);
  EXPECT_NEAR(cause_of(report.run, Cause::local_communication), 0, 0.05);
  EXPECT_THAT(report.warnings, Contains(HasSubstr("80% of it")));
}

TEST_F(OwnCost, IsNoExtraComputingInADiff) {
  Trace& plain = begin({0s, 0s});
  write_one_step(plain, {200ms, 200ms});
  std::vector<mpiwhy::Run> a = {run_of(plain)}, b = {run_of(write_chatty_rank(200ms))};
  const compare::Diff diff = compare::diff_of(std::move(a), std::move(b), {});
  EXPECT_EQ(first_of(diff.findings), "none");
  EXPECT_THAT(diff.verdict, HasSubstr("Recording itself took about 0.80 s more in B."));
}

TEST_F(OwnCost, DoesNotPutComputingFirstInADiff) {
  Trace& plain = begin({0s, 0s});
  write_one_step(plain, {100ms, 100ms});
  std::vector<mpiwhy::Run> a = {run_of(plain)};
  // 0.4 s more of start-up, 0.5 s of recording, and 0.3 s more of computing.
  Trace& slower = begin({500ms, 500ms});
  for (Rank rank = 0; rank < 2; ++rank) {
    auto& thread = slower.thread(rank).init(0s, 400ms);
    make_calls(thread, 400ms, 625);
    thread.finalize(1300ms, 1300ms);
  }
  std::vector<mpiwhy::Run> b = {run_of(slower)};
  const compare::Diff diff = compare::diff_of(std::move(a), std::move(b), {});
  ASSERT_EQ(diff.findings.size(), 2);
  EXPECT_EQ(diff.findings[0].cause, Cause::startup);
  EXPECT_NEAR(diff.findings[1].seconds, 0.3, tolerance);
}

// The ranks take equally long, and only estimates make a difference between their work.
TEST_F(OwnCost, AndCountedQueriesMakeNoFindingOfTheOtherRanksWork) {
  Trace& trace = begin({200ms, 0s});
  auto& asker = trace.thread(0).init(0s, 0s);
  asker.call("MPI_Comm_rank", 500ms, 1s, {synthetic::Folded{2500, 500ms}});
  asker.call("MPI_Barrier", 1s, 1s, {Collective{}}).finalize(1s, 1s);
  trace.thread(1).init(0s, 0s).call("MPI_Barrier", 1s, 1s, {Collective{}}).finalize(1s, 1s);
  const Report report = report_of(trace);
  EXPECT_GT(cause_of(report.run, Cause::imbalance), 0.25);
  EXPECT_EQ(first_of(report.findings), "none");
  EXPECT_THAT(report.warnings, Contains(HasSubstr("not known well enough")));
}

}  // namespace
}  // namespace mpiwhy::test
