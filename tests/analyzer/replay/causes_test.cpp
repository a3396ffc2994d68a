#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using Causes = TraceTest;

TEST_F(Causes, SplitOneLateMessageExactly) {
  Trace trace = new_trace({0, 1});
  trace.thread(0).init(0s, 1s).call("MPI_Send", 4s, 5s, {Send{1, 100}}).finalize(6s, 9s);
  trace.thread(1).init(0s, 1s).call("MPI_Recv", 2s, 6s, {Receive{0, 100}}).finalize(8s, 9s);
  const Report report = report_of(trace);
  EXPECT_EQ(report.run.wall, 9s);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::startup), 1);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::shutdown), 1);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::network), 2);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::serialization), 1);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::imbalance), 0.5);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::compute), 3.5);
  EXPECT_EQ(report.run.ranks[1].waits.late_sender, 2s);
  EXPECT_EQ(report.ratio, 2.5 / 3.5);
  EXPECT_DOUBLE_EQ(report.run.efficiency.parallel, 3.5 / 7);
  EXPECT_EQ(report.run.ranks[0].critical, 3s);
  EXPECT_EQ(report.run.ranks[1].critical, 4s);
}

TEST_F(Causes, ChargeASendThatWaitedForItsReceiverToImbalance) {
  Trace trace = new_trace({0, 0});
  trace.thread(0).init(0s, 0s).call("MPI_Send", 1s, 6s, {Send{1, 1 << 20}}).finalize(6s, 6s);
  trace.thread(1).init(0s, 0s).call("MPI_Recv", 5s, 6s, {Receive{0, 1 << 20}}).finalize(6s, 6s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(run.ranks[0].waits.late_receiver, 4s);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::local_communication), 1);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::imbalance), 2);
}

TEST_F(Causes, CountASendBehindFullBuffersAsWaitingAndFitNoLinkFromLateReceives) {
  Trace trace = new_trace({0, 1});
  trace.thread(0)
      .init(0s, 0s)
      .call("MPI_Send", 1ms, 1ms, {Send{1, 8}})
      .call("MPI_Send", 2ms, 1001ms, {Send{1, 8}})
      .finalize(2s, 2s);
  trace.thread(1)
      .init(0s, 0s)
      .call("MPI_Recv", 1s, 1s, {Receive{0, 8}})
      .call("MPI_Recv", 1002ms, 1002ms, {Receive{0, 8}})
      .finalize(2s, 2s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(run.ranks[0].waited, 998ms);
  EXPECT_EQ(run.links.network.latency, std::nullopt);
}

TEST_F(Causes, ChargeTheOthersWaitingToTheRankThatSlept) {
  Trace trace = new_trace({0, 0});
  write_one_step(trace, {1s, 4s}, [](Rank rank, Time) { return sample_of(1s, 0s, rank); });
  const mpiwhy::Run run = run_of(trace);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::blocked), 3);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::imbalance), 0);
}

TEST_F(Causes, CountSleepWhileOtherThreadsWorkAsComputing) {
  Trace trace = new_trace({0});
  write_one_step(trace, {4s}, [](Rank, Time) { return sample_of(1s, 0s, 1, 0, 6s); });
  const mpiwhy::Run run = run_of(trace);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::blocked), 0);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::compute), 4);
}

TEST_F(Causes, ChargeTheRecordersWaitForStorageToNoRank) {
  Trace trace = new_trace({0, 0});
  write_one_step(trace, {1s, 4s}, [](Rank rank, Time) {
    synthetic::Sample sample = sample_of(1s);
    sample.values[formats::archive::storage_wait_ns] = rank == 1 ? Time(3s).count() : 0;
    return sample;
  });
  const Report report = report_of(trace);
  EXPECT_EQ(report.run.lost_to_trace_storage, 3s);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::compute), 4);
  EXPECT_EQ(first_of(report.findings), "none");
}

TEST_F(Causes, CountACollectiveWaitThatTheSameWaitallHasForAnotherReasonToo) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1}) {
    const Time start = rank * 2s;
    trace.thread(rank)
        .init(0s, 0s)
        .call("MPI_Ibcast", start, start, {synthetic::CollectivePosted{1}})
        .call("MPI_Iallreduce", start, start, {synthetic::CollectivePosted{2}})
        .call("MPI_Waitall", start, 2s + 1us,
              {Collective{OTF2_COLLECTIVE_OP_BCAST, 4, 4, 0, synthetic::world, 1},
               Collective{OTF2_COLLECTIVE_OP_ALLREDUCE, 8, 8, no_rank, synthetic::world, 2}})
        .finalize(3s, 3s);
  }
  EXPECT_EQ(run_of(trace).ranks[0].waits.collective, 2s);
}

TEST_F(Causes, GoOnAfterASessionThatEndsWhileTheWorldIsOpen) {
  Trace trace = new_trace({0});
  trace.thread(0)
      .init(0s, 0s)
      .call("MPI_Session_init", 1s, 1s)
      .call("MPI_Session_finalize", 1s, 1s)
      .call("MPI_Barrier", 5s, 5s);
  EXPECT_DOUBLE_EQ(cause_of(run_of(trace), Cause::compute), 5);
}

TEST_F(Causes, CountSpinningForAPartnerWithoutACpuAsContention) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1}) {
    trace.thread(rank)
        .sample_at_next_leave(sample_of(0s))
        .init(0s, 0s)
        .sample_at_next_leave(sample_of(1s, 1s))
        .call("MPI_Sendrecv", 0s, 2s, {Send{1 - rank, 8}, Receive{1 - rank, 8}})
        .finalize(2s, 2s);
  }
  EXPECT_NEAR(cause_of(run_of(trace), Cause::cpu_contention), 2, 1e-6);
}

TEST_F(Causes, CountPollingForAMessageAsWaitingFoldedOrNot) {
  for (const bool folded : {false, true}) {
    Trace trace = new_trace({0, 0});
    trace.thread(0).init(0s, 0s).call("MPI_Send", 10ms, 10ms, {Send{1, 8}}).finalize(10001us, 11ms);
    auto& poller = trace.thread(1).init(0s, 0s).call("MPI_Irecv", 0s, 0s, {ReceivePosted{1}});
    if (folded) poller.call("MPI_Test", 0s, 9999500ns, {synthetic::Folded{10000, 5ms}});
    // One turn of the loop is slow, as after an interrupt.
    for (Time now{}; !folded && now < 10ms; now += now == 5ms ? 200us : 1us)
      poller.call("MPI_Test", now, now + 500ns);
    poller.call("MPI_Test", 10ms, 10001us, {Receive{0, 8, 0, synthetic::world, 1}}).finalize(10001us, 11ms);
    const Report report = report_of(trace);
    EXPECT_EQ(report.run.ranks[1].waits.late_sender, 10ms) << folded;
    EXPECT_EQ(report.functions.at("MPI_Test").calls, folded ? 10001 : 9802);
  }
}

TEST_F(Causes, KeepWorkBetweenPollsAsComputing) {
  Trace trace = new_trace({0, 0});
  trace.thread(0).init(0s, 0s).call("MPI_Send", 10ms, 10ms, {Send{1, 8}}).finalize(11ms, 11ms);
  auto& poller = trace.thread(1).init(0s, 0s).call("MPI_Irecv", 0s, 0s, {ReceivePosted{1}});
  for (Time now{}; now < 10ms; now += 20us) poller.call("MPI_Test", now, now + 1us);
  poller.call("MPI_Test", 10ms, 10001us, {Receive{0, 8, 0, synthetic::world, 1}}).finalize(11ms, 11ms);
  EXPECT_EQ(run_of(trace).ranks[1].communication, 501us);
}

TEST_F(Causes, FollowARequestFromOneThreadToAnother) {
  Trace trace = new_trace({0, 0});
  trace.thread(0).init(0s, 0s).call("MPI_Send", 3s, 3s, {Send{1, 64}}).finalize(5s, 5s);
  trace.thread(1)
      .init(0s, 0s)
      .call("MPI_Wait", 2s, 4s, {Receive{0, 64, 0, synthetic::world, 7}})
      .finalize(5s, 5s);
  trace.thread(1).call("MPI_Irecv", 1s, 1s, {ReceivePosted{7}});
  const Report report = report_of(trace);
  EXPECT_EQ(report.run.ranks[1].waits.late_sender, 1s);
  EXPECT_EQ(report.run.ranks[1].quality.incomplete_requests, 0);
  EXPECT_EQ(report.functions.at("MPI_Irecv").received, 64);
}

TEST_F(Causes, SeeThroughAMainThreadThatJoinsItsWorker) {
  Trace trace = new_trace({0, 1});
  for (const Rank rank : {0, 1}) {
    trace.thread(rank)
        .sample_at_next_leave(sample_of(0s))
        .init(0s, 0s)
        .sample(5s, sample_of(1s, 0s, 1, 0, 4s))
        .finalize(5s, 5s);
    trace.thread(rank).call("MPI_Sendrecv", 1s, 4s, {Send{1 - rank, 8}, Receive{1 - rank, 8}});
  }
  const mpiwhy::Run run = run_of(trace);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::network), 3);
  EXPECT_DOUBLE_EQ(cause_of(run, Cause::blocked), 0);
}

TEST_F(Causes, MatchAcrossAnInterCommunicator) {
  Trace trace = new_trace({0, 0, 1});
  const auto inter = trace.inter_communicator({1, 0}, {2});
  trace.thread(0).init(0s, 0s).call("MPI_Send", 2s, 2s, {Send{0, 8, 0, inter}}).finalize(3s, 3s);
  trace.thread(1).init(0s, 0s).finalize(3s, 3s);
  trace.thread(2).init(0s, 0s).call("MPI_Recv", 1s, 3s, {Receive{1, 8, 0, inter}}).finalize(3s, 3s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(run.ranks[2].waits.late_sender, 1s);
  EXPECT_EQ(totals_of(run.traffic.network).bytes, 8);
}

TEST_F(Causes, EndWhereTheFirstRankStoppedRecording) {
  Trace trace = new_trace({0, 0});
  trace.set_property(0, property::stopped, "max_size");
  trace.set_property(0, std::string(property::untraced_prefix) + "MPI_Barrier", "1 5 0 0");
  trace.thread(0).init(0s, 0s).call("MPI_Barrier", 1s, 2s, {Collective{}});
  trace.thread(1)
      .init(0s, 0s)
      .call("MPI_Barrier", 1s, 2s, {Collective{}})
      .call("MPI_Barrier", 8s, 9s, {Collective{}})
      .finalize(9s, 9s);
  const Report report = report_of(trace);
  EXPECT_EQ(report.run.clipped_at, 2s);
  EXPECT_EQ(report.run.whole_wall(), 9s);
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::imbalance), 0);
  EXPECT_EQ(report.functions.at("MPI_Barrier").calls, 4);
  EXPECT_THAT(report.warnings, testing::Contains(HasSubstr("timeline ends at 2.00 s")));
}

}  // namespace
}  // namespace mpiwhy::test
