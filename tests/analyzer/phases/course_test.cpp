#include <random>

#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class CourseOfARun : public TraceTest {
 protected:
  // In each step the ranks compute, and meet in an instant barrier.
  Trace& write_steps(Rank ranks, int steps, const std::function<Time(Rank, int)>& work) {
    trace_.emplace(new_folder(), std::vector<std::uint32_t>(ranks));
    for (Rank rank = 0; rank < ranks; ++rank) {
      auto& thread = trace_->thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      Time now{};
      for (int step = 0; step < steps; ++step) {
        Time longest{};
        for (Rank other = 0; other < ranks; ++other) longest = std::max(longest, work(other, step));
        thread.call("MPI_Barrier", now + work(rank, step), now + longest, {Collective{}});
        now += longest;
      }
      thread.sample(now, sample_of(now)).finalize(now, now);
    }
    return *trace_;
  }

  // 6 s of even work, and then 6 s in which rank 1 has three times as much.
  Trace& write_late_fault() {
    return write_steps(2, 800, [](Rank rank, int step) { return rank == 1 && step >= 600 ? 30ms : 10ms; });
  }

 private:
  std::optional<Trace> trace_;
};

TEST_F(CourseOfARun, ASteadyRunIsOnePeriodWithItsStep) {
  const Report report = report_of(write_steps(2, 500, [](Rank rank, int) { return (rank + 1) * 10ms; }));
  EXPECT_EQ(report.run.course.periods.size(), 1);
  EXPECT_EQ(report.run.course.step.value_or(Step()).count, 500);
  EXPECT_EQ(report.run.course.step.value_or(Step()).length, 20ms);
  EXPECT_FALSE(report.findings.at(0).when);
}

// Two exchanges a step, and every tenth step has a long rebuild with calls of its own.
TEST_F(CourseOfARun, StepsAreCountedThroughOccasionalOtherWork) {
  Trace trace = new_trace({0});
  auto& thread = trace.thread(0).init(0s, 0s);
  Time now{};
  const auto after = [&](Time work, const char* function) {
    now += work;
    thread.call(function, now, now, {});
  };
  for (int step = 0; step < 600; ++step) {
    for (int call = 0; call < (step % 10 == 0 ? 3 : 0); ++call)
      after(1us, call == 1 ? "MPI_Comm_rank" : "MPI_Comm_size");
    after(step % 10 == 0 ? 10ms : 2ms, "MPI_Irecv");
    for (const char* function : {"MPI_Wait", "MPI_Irecv", "MPI_Send", "MPI_Wait"}) after(1us, function);
  }
  thread.finalize(now, now);
  EXPECT_EQ(run_of(trace).course.step.value_or(Step()).count, 600);
}

// Regions of counted queries cut a step's work into pieces, or stand for the queries of many steps.
TEST_F(CourseOfARun, StepsAreCountedThroughCountedQueries) {
  for (const auto& [pieces, every] : {std::pair(200, 1), {1, 32}}) {
    Trace trace = new_trace({0});
    auto& thread = trace.thread(0).init(0s, 0s);
    for (int step = 0; step < 480; ++step) {
      const Time begin = step * 20ms, piece = 18000us / pieces;
      for (int i = 1; i <= pieces && (step < 100 || step % every == 0); ++i)
        thread.call("MPI_Comm_size", begin + i * piece - 40us, begin + i * piece,
                    {synthetic::Folded{4096, 20us}});
      thread.call("MPI_Allreduce", begin + 18001us, begin + 20ms, {Collective{}});
    }
    thread.finalize(9600ms, 9600ms);
    const Step step = run_of(trace).course.step.value_or(Step());
    EXPECT_EQ(step.count, 480);
    EXPECT_EQ(step.length, 20ms);
  }
}

TEST_F(CourseOfARun, AFaultThatStartsHalfwayIsDated) {
  const Report report = report_of(write_late_fault());
  ASSERT_EQ(report.run.course.periods.size(), 2);
  EXPECT_NEAR(report.run.course.periods[0].causes.or_zero(Cause::imbalance), 0, 1e-6);
  EXPECT_NEAR(report.run.course.periods[1].causes.or_zero(Cause::imbalance), 2, 1e-6);
  EXPECT_EQ(report.findings.at(0).when, std::pair(6.0, 12.0));
}

// 9 s of even work, and 1 s in which rank 1 has twice as much: 25 times 10 ms are lost, 2.5% of the run.
TEST_F(CourseOfARun, AFaultInTheLastTenthIsAFindingButAPassingOneIsNot) {
  const auto slow_from = [&](int first) {
    return report_of(write_steps(2, 950, [first](Rank rank, int step) {
      return rank == 1 && step >= first && step < first + 50 ? 20ms : 10ms;
    }));
  };
  const Report late = slow_from(900);
  ASSERT_EQ(late.findings.size(), 1);
  EXPECT_NEAR(late.findings[0].seconds, 0.25, 1e-6);
  EXPECT_NEAR(late.findings[0].when.value_or(std::pair(0.0, 0.0)).first, 9, 0.16);
  EXPECT_TRUE(slow_from(400).findings.empty());
}

TEST_F(CourseOfARun, APartIsPricedByItself) {
  write_late_fault().finish();
  const auto part = [&](Time from, Time to) {
    return measure_trace(last_folder(), {.selection = {Interval{from, to}}});
  };
  EXPECT_NEAR(cause_of(part(1s, 5s), Cause::imbalance), 0, 1e-6);
  const mpiwhy::Run late = part(9s, 12s);
  EXPECT_EQ(late.wall, 3s);
  EXPECT_NEAR(cause_of(late, Cause::imbalance), 1, 1e-6);
  EXPECT_NEAR(cause_of(late, Cause::compute), 2, 1e-6);
  EXPECT_ANY_THROW(part(20s, 30s));
}

TEST_F(CourseOfARun, WorkThatDriftsIsAMovingImbalance) {
  const auto work = [](Rank rank, int step) { return step / 100 == static_cast<int>(rank) ? 30ms : 10ms; };
  const Report report = report_of(write_steps(4, 400, work));
  EXPECT_EQ(first_of(report.findings), "serialization/moving_imbalance");
  EXPECT_NEAR(report.findings[0].seconds, 6, 1e-6);
}

TEST_F(CourseOfARun, BriefRandomDelaysAreNoise) {
  std::mt19937 random(1);
  std::vector<Rank> delayed(600);
  for (Rank& rank : delayed) rank = random() % 16;
  const auto work = [&](Rank rank, int step) { return delayed[step] == rank ? 20ms : 10ms; };
  EXPECT_EQ(first_of(report_of(write_steps(8, 600, work)).findings), "serialization/noise");
}

// Each rank stalls once, for a fifth of the run.
TEST_F(CourseOfARun, AFewLongDelaysAreNoNoise) {
  const auto work = [](Rank rank, int step) { return step == (rank == 0 ? 37 : 151) ? 700ms : 10ms; };
  EXPECT_EQ(first_of(report_of(write_steps(2, 200, work)).findings), "serialization/null");
}

TEST_F(CourseOfARun, NoiseOnManyRanksInFewStepsIsNoMovingImbalance) {
  const auto work = [](Rank rank, int step) { return step * 37U % 128 == rank ? 20ms : 10ms; };
  const Finding finding = report_of(write_steps(128, 60, work)).findings.at(0);
  EXPECT_THAT(finding.parts, testing::ElementsAre(testing::Field(&Part::reason, Reason::noise)));
}

// Rank 0 loses its CPU for 2 ms in one of 40 steps of 50 us, and only that step ends with a sample.
TEST_F(CourseOfARun, APreemptionAmongShortStepsIsAllContention) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1}) {
    auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
    Time now{}, lost{};
    for (int step = 1; step <= 400; ++step) {
      const Time absent = step % 40 == 0 ? 2ms : 0ms;
      const Time enter = now + 50us + (rank == 0 ? absent : 0ms);
      now += 50us + absent;
      lost += absent;
      if (rank == 0 && absent > 0s) thread.sample(now, sample_of(now - lost, lost));
      thread.call("MPI_Barrier", enter, now, {Collective{}});
    }
    if (rank == 1) thread.sample(now, sample_of(now));
    thread.finalize(now, now);
  }
  EXPECT_NEAR(cause_of(run_of(trace), Cause::cpu_contention), 0.020, 0.001);
}

TEST_F(CourseOfARun, TurnsInAFixedOrderAreAMovingImbalanceOnceTheyRepeatEnough) {
  const auto work = [](Rank rank, int step) { return step % 4 == static_cast<int>(rank) ? 30ms : 10ms; };
  EXPECT_EQ(first_of(report_of(write_steps(4, 400, work)).findings), "serialization/moving_imbalance");
  EXPECT_EQ(first_of(report_of(write_steps(4, 8, work)).findings), "serialization/null");
}

TEST_F(CourseOfARun, RanksThatNeedEachOthersResultsAreAPipeline) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1}) {
    auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
    for (Time now{}; now < 2s; now += 20ms) {
      if (rank == 0)
        thread.call("MPI_Send", now + 10ms, now + 10ms, {Send{1, 8}})
            .call("MPI_Recv", now + 10ms, now + 20ms, {Receive{1, 8}});
      else
        thread.call("MPI_Recv", now, now + 10ms, {Receive{0, 8}})
            .call("MPI_Send", now + 20ms, now + 20ms, {Send{0, 8}});
    }
    thread.sample(2s, sample_of(2s)).finalize(2s, 2s);
  }
  EXPECT_EQ(first_of(report_of(trace).findings), "serialization/pipeline");
}

TEST_F(CourseOfARun, ADeadlockOfThousandsOfRanksFitsOnAScreen) {
  constexpr Rank ranks = 5000;
  Trace trace = new_trace(std::vector<std::uint32_t>(ranks));
  trace.set_property(property::ending, "killed");
  for (Rank rank = 0; rank < ranks; ++rank)
    trace.thread(rank).init(0s, 1s).call("MPI_Recv", 2s, 60s,
                                         {synthetic::NeverReturned{std::to_string((rank + 1) % ranks)}});
  const Report report = report_of(trace);
  EXPECT_EQ(report.hang.value_or(Hang()).calls.size(), ranks);
  EXPECT_LT(report.verdict.size(), 500);
  EXPECT_EQ(std::get<views::Table>(report_document(report).sections.at(0).blocks.at(0)).rows.size(), 1);
}

}  // namespace
}  // namespace mpiwhy::test
