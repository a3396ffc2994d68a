#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

using CallKind = evidence::ManyCalls::Kind;

class CallPatterns : public TraceTest {
 protected:
  Trace on_one_host(std::size_t ranks = 2) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks));
    trace.set_property(property::transport, "shared_memory");
    trace.set_property(property::sampling, "perf");
    return trace;
  }

  // Both ranks make `count` calls of 2 us, with `work` before each.
  mpiwhy::Run repeating(const char* function, const std::vector<synthetic::Record>& records, int count,
                        Time work) {
    Trace trace = on_one_host();
    for (Rank rank = 0; rank < 2; ++rank) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      Time now{};
      for (int i = 0; i < count; ++i, now += work + 2us)
        thread.call(function, now + work, now + work + 2us, records);
      thread.finalize(now, now);
    }
    return run_of(trace);
  }

  // The samples in one exchange of 1 s are in `function` for 0.8 s.
  mpiwhy::Run exchange_in(const std::string& function, int messages) {
    Trace trace = on_one_host();
    for (Rank rank = 0; rank < 2; ++rank) {
      std::vector<synthetic::Record> records{at("halo", 12)};
      for (int i = 0; i < messages; ++i)
        records.insert(records.end(), {Send{1 - rank, 1000}, Receive{1 - rank, 1000}});
      trace.thread(rank)
          .sample_at_next_leave(sample_of(0s))
          .init(0s, 0s)
          .enter("MPI_Sendrecv", 0s, records)
          .code(500ms, 800ms, {in(function, "/lib/libopen-pal.so"), at("halo", 12)})
          .sample(1s, sample_of(1s))
          .leave("MPI_Sendrecv", 1s, records)
          .finalize(1s, 1s);
    }
    return run_of(trace);
  }

  // Rank 1 works for 1 s on what rank 0 has sent it, after 1 s of the same work.
  mpiwhy::Run chain(std::uint64_t bytes) {
    Trace trace = on_one_host();
    trace.thread(0)
        .sample_at_next_leave(sample_of(0s))
        .init(0s, 0s)
        .code(500ms, 1s, {at("refine", 4)})
        .call("MPI_Send", 1s, 1s, {Send{1, bytes}, at("main", 9)})
        .sample_at_next_leave(sample_of(2s))
        .call("MPI_Barrier", 1s, 2001ms, {Collective{}})
        .finalize(2001ms, 2001ms);
    trace.thread(1)
        .sample_at_next_leave(sample_of(0s))
        .init(0s, 0s)
        .call("MPI_Recv", 0s, 1s, {Receive{0, bytes}})
        .code(1500ms, 1s, {at("refine", 4)})
        .sample(2s, sample_of(2s))
        .call("MPI_Send", 2s, 2s, {at("main", 9)})
        .call("MPI_Barrier", 2s, 2001ms, {Collective{}})
        .finalize(2001ms, 2001ms);
    return run_of(trace);
  }
};

TEST_F(CallPatterns, ACollectiveForEachItem) {
  const mpiwhy::Run run = repeating(
      "MPI_Allreduce", {Collective{OTF2_COLLECTIVE_OP_ALLREDUCE, 16, 16}, at("norms", 5)}, 1000, 1us);
  EXPECT_NEAR(explanation_of(run).seconds, 2e-3, 1e-8);
  EXPECT_EQ(evidence_of<evidence::ManyCalls>(run).kind, CallKind::collectives);
  EXPECT_EQ(evidence_of<evidence::ManyCalls>(run).calls, 2000);
  EXPECT_THAT(make_report(run).findings[0].advice,
              HasSubstr("In norms (app.c:5), put the items into one array"));
}

TEST_F(CallPatterns, QueriesAndSetUpHaveRemediesOfTheirOwn) {
  EXPECT_EQ(evidence_of<evidence::ManyCalls>(repeating("MPI_Comm_size", {at("own", 3)}, 100, 1us)).kind,
            CallKind::queries);
  EXPECT_EQ(evidence_of<evidence::ManyCalls>(repeating("MPI_Type_commit", {at("own", 3)}, 100, 1us)).kind,
            CallKind::set_up);
}

TEST_F(CallPatterns, AFewCallsAreNotMany) {
  EXPECT_NE(explanation_of(repeating("MPI_Barrier", {Collective{}, at("own", 3)}, 3, 1us)).reason,
            Reason::many_calls);
}

TEST_F(CallPatterns, LongTasksAreNotManyCallsThoughTheirWaitsAreAsLong) {
  Trace trace = on_one_host();
  for (Rank rank = 0; rank < 2; ++rank) {
    auto& thread = trace.thread(rank).init(0s, 0s);
    for (Time now{}; now < 1s; now += 20ms) {
      if (rank == 0) {
        thread.call("MPI_Send", now + 10ms, now + 10001us, {Send{1, 1000}, at("lead", 3)})
            .call("MPI_Recv", now + 10001us, now + 20ms, {Receive{1, 8}, at("lead", 4)});
      } else {
        thread.call("MPI_Recv", now, now + 10002us, {Receive{0, 1000}, at("serve", 8)})
            .call("MPI_Send", now + 19998us, now + 19999us, {Send{0, 8}, at("serve", 9)});
      }
    }
    thread.finalize(1s, 1s);
  }
  EXPECT_EQ(first_of(report_of(trace).findings), "serialization/pipeline");
}

TEST_F(CallPatterns, PackingExplainsTheLineWhoseTimeIsMostlyPacking) {
  const Explanation found = explanation_of(exchange_in("opal_generic_simple_pack", 1));
  EXPECT_EQ(found.reason, Reason::datatype);
  EXPECT_NEAR(found.seconds, 1, 1e-6);
  EXPECT_EQ(found.places.at(0).caller.line, 12);
}

TEST_F(CallPatterns, MatchingNeedsALongSearchForEachMessage) {
  const mpiwhy::Run run = exchange_in("mca_pml_ob1_recv_req_start", 100);
  EXPECT_EQ(evidence_of<evidence::LongQueues>(run).per_message, 8ms);
  EXPECT_NEAR(explanation_of(run).seconds, 1, 1e-6);
}

TEST_F(CallPatterns, OnlyQueriesAreToBeAskedOnce) {
  for (const auto& [function, is_query] : {std::pair("MPI_Comm_size", true), {"MPI_Alloc_mem", false}}) {
    Trace trace = on_one_host();
    for (Rank rank = 0; rank < 2; ++rank) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      for (Time now{}; now < 1s; now += 1ms) thread.call(function, now, now + 900us, {at("fill", 3)});
      thread.call("MPI_Barrier", 1s, 1s, {Collective{}}).finalize(1s, 1s);
    }
    const Report report = report_of(trace);
    ASSERT_EQ(first_of(report.findings), "local_communication/many_calls");
    const Finding& finding = report.findings[0];
    EXPECT_EQ(finding.advice.find("keep the answer") != std::string::npos, is_query) << finding.advice;
    EXPECT_EQ(finding.details.find("move no data") != std::string::npos, is_query) << finding.details;
  }
}

TEST_F(CallPatterns, PollsInVainAreManyCallsOnlyIfAllRanksMakeThem) {
  for (const bool all : {true, false}) {
    Trace trace = on_one_host();
    for (Rank rank = 0; rank < 2; ++rank) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      if (all || rank == 0)
        thread.call("MPI_Iprobe", 0s, 3s, {synthetic::Folded{1'000'000, 2s}, at("check", 3)});
      const Time done = all || rank == 0 ? 3s : 1s;
      thread.call("MPI_Barrier", done, 3s, {Collective{}}).finalize(3s, 3s);
    }
    EXPECT_EQ(first_of(report_of(trace).findings),
              all ? "local_communication/many_calls" : "local_communication/null");
  }
}

TEST_F(CallPatterns, OneRankScattersAll) {
  constexpr std::uint64_t block = 1'000'000'000;
  Trace trace = on_one_host(4);
  for (Rank rank = 0; rank < 4; ++rank)
    trace.thread(rank)
        .init(0s, 0s)
        .call("MPI_Scatter", 1s, 3s,
              {Collective{OTF2_COLLECTIVE_OP_SCATTER, rank == 2 ? 4 * block : 0, block, 2}})
        .finalize(3s, 3s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(evidence_of<evidence::RootTraffic>(run).root, 2);
  EXPECT_EQ(evidence_of<evidence::RootTraffic>(run).bytes, 4 * block);
  EXPECT_NEAR(explanation_of(run).seconds, 2, 1e-6);
}

TEST_F(CallPatterns, ALargeSendStandsStillUntilItsWait) {
  Trace trace = on_one_host();
  trace.thread(0)
      .init(0s, 0s)
      .call("MPI_Isend", 0s, 0s, {Send{1, 1 << 20, 0, 0, 1}})
      .call("MPI_Wait", 1s, 1001ms, {SendDone{1}})
      .finalize(1001ms, 1001ms);
  trace.thread(1).init(0s, 0s).call("MPI_Recv", 0s, 1001ms, {Receive{0, 1 << 20}}).finalize(2001ms, 2001ms);
  const Explanation found = explanation_of(run_of(trace));
  EXPECT_EQ(found.reason, Reason::no_progress);
  EXPECT_NEAR(found.seconds, 1, 1e-6);
}

TEST_F(CallPatterns, ASmallMessageIsLateOnlyIfItCameAsItsSenderReturned) {
  for (const Time back : {990ms, 300ms}) {
    Trace trace = on_one_host();
    trace.thread(0)
        .init(0s, 0s)
        .call("MPI_Send", 0s, 0s, {Send{1, 250}})
        .call("MPI_Barrier", back, 2s, {Collective{}})
        .finalize(2s, 2s);
    trace.thread(1)
        .init(0s, 0s)
        .call("MPI_Recv", 0s, 1s, {Receive{0, 250}})
        .call("MPI_Barrier", 2s, 2s, {Collective{}})
        .finalize(2s, 2s);
    EXPECT_EQ(explanation_of(run_of(trace)).reason == Reason::no_progress, back == 990ms);
  }
}

TEST_F(CallPatterns, RanksTakeTurnsForATokenButWaitForData) {
  const Explanation found = explanation_of(chain(8));
  EXPECT_EQ(found.reason, Reason::taking_turns);
  EXPECT_NEAR(found.seconds, 1, 1e-3);  // the barrier's length
  EXPECT_EQ(explanation_of(chain(2000)).reason, Reason::pipeline);
}

}  // namespace
}  // namespace mpiwhy::test
