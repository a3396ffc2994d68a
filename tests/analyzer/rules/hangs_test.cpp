#include "analyzer/report/stopped_job.hpp"
#include "analyzer/views/render.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using synthetic::CalledFrom, synthetic::NeverReturned, synthetic::ThreadWriter;
using testing::ElementsAre;

class Hangs : public TraceTest {
 protected:
  static constexpr Time stuck = 12s, killed = 100s;

  // MPI_Init takes 2 s. Each of 100 steps then computes for 98 ms and communicates for 2 ms, until `stuck`.
  Report report_after_steps(Rank ranks, const std::function<void(Rank, ThreadWriter&)>& get_stuck) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks));
    trace.set_property(property::ending, "killed");
    for (Rank rank = 0; rank < ranks; ++rank) {
      ThreadWriter& thread = trace.thread(rank).enter("main", 0s).init(0s, 2s);
      for (Time end = 2100ms; end <= stuck; end += 100ms)
        thread.call("MPI_Barrier", end - 2ms, end, {Collective{}});
      get_stuck(rank, thread);
    }
    return report_of(trace);
  }

  static void receive_from(Rank peer, ThreadWriter& thread, Time until = killed) {
    thread
        .call("MPI_Recv", stuck, until,
              {CalledFrom{"swap", "halo.c", 40 + peer % 2}, NeverReturned{std::to_string(peer)}})
        .leave("main", until);
  }

  static double sum_of(const CauseSeconds& causes) {
    double sum = 0;
    for (const Cause cause : all_causes) sum += causes.or_zero(cause);
    return sum;
  }

  // Whatever the kind of hang, the figures are those of the steps.
  static void expect_steps_and_hang(const Report& report) {
    const mpiwhy::Run& run = report.run;
    EXPECT_NEAR(cause_of(run, Cause::hang), 88, 1e-9);
    EXPECT_NEAR(cause_of(run, Cause::startup), 2, 1e-9);
    EXPECT_NEAR(cause_of(run, Cause::local_communication), 0.2, 1e-9);
    EXPECT_NEAR(cause_of(run, Cause::compute), 9.8, 1e-9);
    EXPECT_NEAR(sum_of(run.causes), 100, 1e-9);
    EXPECT_NEAR(report.ratio.value_or(0), 0.2 / 9.8, 1e-9);
    EXPECT_EQ(run.course.step.value_or(Step{}).length, 100ms);
    EXPECT_EQ(run.course.periods.size(), 1);
    ASSERT_EQ(report.findings.size(), 1);
    EXPECT_EQ(report.findings[0].cause, Cause::hang);
    EXPECT_EQ(report.findings[0].when, std::pair(12.0, 100.0));
    EXPECT_NEAR(seconds_of(report.places), 100, 1e-9);
  }

  static std::ptrdiff_t lines_of(const views::Section& section) {
    return std::ranges::count(views::to_text({"", "", {section}}, {.width = 100}), '\n') - 2;
  }
};

TEST_F(Hangs, ADeadlockIsWaitingThatNeverEnded) {
  const Report report =
      report_after_steps(2, [](Rank rank, ThreadWriter& thread) { receive_from(1 - rank, thread); });
  expect_steps_and_hang(report);
  EXPECT_EQ(report.verdict, "The job hung 12.0 s after its start: a deadlock of ranks 0 and 1.");
  EXPECT_EQ(report.findings.at(0).evidence,
            "Rank 0 waits for rank 1 in MPI_Recv in swap (halo.c:41); rank 1 waits for rank 0 in MPI_Recv in "
            "swap (halo.c:40).");
  EXPECT_EQ(report.places.at(0).caller.line, 41);
  StateTimes times = states_of(report.run.ranks[0], report.run.start);
  EXPECT_EQ(time_in(times, Cause::hang), 88s);
  EXPECT_EQ(time_in(times, Cause::local_communication), 200ms);
  EXPECT_EQ(time_in(times, Cause::shutdown), 0s);
}

TEST_F(Hangs, CollectivesThatDoNotMatch) {
  const Report report = report_after_steps(2, [](Rank rank, ThreadWriter& thread) {
    const Collective operation = rank == 0 ? Collective{} : Collective{OTF2_COLLECTIVE_OP_ALLREDUCE};
    thread.call(rank == 0 ? "MPI_Barrier" : "MPI_Allreduce", stuck, killed, {operation, NeverReturned{}})
        .leave("main", killed);
  });
  expect_steps_and_hang(report);
  EXPECT_THAT(report.findings.at(0).evidence,
              HasSubstr("rank 0 called MPI_Barrier in main, where rank 1 called MPI_Allreduce"));
}

TEST_F(Hangs, ARankThatStaysOutsideMpiIsNoImbalance) {
  const Report report = report_after_steps(2, [](Rank rank, ThreadWriter& thread) {
    if (rank == 0) return receive_from(1, thread);
    thread.leave("main", killed);
  });
  expect_steps_and_hang(report);
  EXPECT_THAT(report.findings.at(0).ranks, ElementsAre(1));
  StateTimes times = states_of(report.run.ranks[1], report.run.start);
  EXPECT_EQ(time_in(times, Cause::compute), 9800ms + 88s);
}

TEST_F(Hangs, ARankInFinalizeIsNoShutdown) {
  const Report report = report_after_steps(2, [](Rank rank, ThreadWriter& thread) {
    if (rank == 0) return receive_from(1, thread);
    thread.call("MPI_Finalize", stuck, killed, {NeverReturned{}}).leave("main", killed);
  });
  expect_steps_and_hang(report);
  EXPECT_THAT(report.findings.at(0).evidence, HasSubstr("for rank 1, which has entered MPI_Finalize"));
}

TEST_F(Hangs, PollsThatNeverSucceedAreOneUnlessTheProgramWorksBetweenThem) {
  const auto polling = [&](Time inside) {
    return report_after_steps(2, [&](Rank, ThreadWriter& thread) {
      thread.call("MPI_Test", stuck, killed, {synthetic::Folded{1'000'000, inside}}).leave("main", killed);
    });
  };
  const Report report = polling(87s);
  expect_steps_and_hang(report);
  EXPECT_THAT(report.findings.at(0).evidence, HasSubstr("Rank 0 polls in vain with MPI_Test"));
  EXPECT_FALSE(polling(1s).run.causes.lists(Cause::hang));
}

TEST_F(Hangs, AJobThatWasKilledWhileItAdvancedOnlyWaited) {
  const Report report = report_after_steps(2, [](Rank rank, ThreadWriter& thread) {
    if (rank == 0) return receive_from(1, thread, stuck + 90ms);
    thread.leave("main", stuck + 80ms);
  });
  EXPECT_FALSE(report.run.causes.lists(Cause::hang));
  EXPECT_NEAR(cause_of(report.run, Cause::startup), 2, 1e-9);
  EXPECT_NEAR(cause_of(report.run, Cause::local_communication), 0.2, 1e-9);
  EXPECT_NEAR(sum_of(report.run.causes), 12.09, 1e-9);
  EXPECT_EQ(report.run.ranks[0].waited, 90ms);
  EXPECT_EQ(report.run.ranks[0].transfers.local, 200ms);
}

TEST_F(Hangs, WaitingForARankThatHasCrashedNeverEnds) {
  const Report report = report_after_steps(2, [](Rank rank, ThreadWriter& thread) {
    if (rank == 0) return receive_from(1, thread);
    thread.leave("main", stuck);
  });
  expect_steps_and_hang(report);
  EXPECT_THAT(report.findings.at(0).evidence,
              HasSubstr("Rank 0 waited in MPI_Recv in swap (halo.c:41) for rank 1"));
}

// Half of the ranks hang for 88 s.
TEST_F(Hangs, RanksThatHangBesideOthersAtWorkLoseTheirShare) {
  const Report report = report_after_steps(4, [](Rank rank, ThreadWriter& thread) {
    if (rank < 2) return receive_from(1 - rank, thread);
    for (Time time = stuck + 1s; time <= killed; time += 1s)
      thread.call("MPI_Sendrecv", time, time, {Send{5 - rank, 8}, Receive{5 - rank, 8}});
    thread.leave("main", killed);
  });
  EXPECT_NEAR(cause_of(report.run, Cause::hang), 44, 1e-9);
  EXPECT_NEAR(cause_of(report.run, Cause::imbalance), 0, 1e-9);
  EXPECT_NEAR(sum_of(report.run.causes), 100, 1e-9);
  EXPECT_EQ(report.run.course.step.value_or(Step{}).length, 100ms);
  EXPECT_EQ(first_of(report.findings), "hang/null");
}

TEST_F(Hangs, APartOfTheRunHasOnlyItsShareOfTheHang) {
  report_after_steps(2, [](Rank rank, ThreadWriter& thread) { receive_from(1 - rank, thread); });
  const auto part = [&](Time from, Time to) {
    return make_report(measure_trace(last_folder(), {.selection = {Interval{from, to}}})).run;
  };
  EXPECT_FALSE(part(2s, 10s).causes.lists(Cause::hang));
  EXPECT_NEAR(cause_of(part(10s, 20s), Cause::hang), 8, 1e-9);
  EXPECT_NEAR(cause_of(part(20s, 30s), Cause::hang), 10, 1e-9);
}

TEST_F(Hangs, ALossBeforeTheHangIsJudgedByThePartThatAdvanced) {
  Trace trace = new_trace({0, 0});
  trace.set_property(property::ending, "killed");
  for (const Rank rank : {0, 1})
    trace.thread(rank)
        .init(0s, 0s)
        .call("MPI_Barrier", rank == 0 ? 2s : 10s, 10s, {Collective{}})
        .call("MPI_Recv", 10s, 1000s, {NeverReturned{std::to_string(1 - rank)}});
  const Report report = report_of(trace);
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[1].cause, Cause::imbalance);
  EXPECT_NEAR(report.findings[1].seconds, 4, 1e-9);
}

TEST_F(Hangs, ManyRanksAtManyLinesTakeFewLines) {
  constexpr Rank ranks = 64;
  const Report report = report_after_steps(ranks, [](Rank rank, ThreadWriter& thread) {
    const CalledFrom line{std::string(40, 'f'), "halo.c", rank % 8 + 1};
    thread.call("MPI_Recv", stuck, killed, {line, NeverReturned{std::to_string((rank + 1) % ranks)}})
        .leave("main", killed);
  });
  EXPECT_LE(lines_of({"", {views::Findings{report.findings, 100}}}), 6);
  EXPECT_LE(lines_of(stopped_job_section(report)), 11);
}

}  // namespace
}  // namespace mpiwhy::test
