#include "analyzer/predict/prediction.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class Predicting : public TraceTest {
 protected:
  static constexpr int rounds = 50;

  predict::Prediction predict_last(const predict::Question& question) {
    SoleWorker worker;
    Study study(last_folder(), worker, {.keep_transfers = true});
    return predict::predict(study, study.measure(), question);
  }

  // Each rank computes for 1 ms before it answers.
  void write_ping_pong(const std::vector<std::uint32_t>& hosts, Time flight) {
    Trace trace = new_trace(hosts);
    const Time turn = 1ms + flight;
    for (const Rank rank : {0, 1}) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      for (int i = 0; i < 2 * rounds; ++i) {
        const Time sent = i * turn + 1ms;
        if (i % 2 == static_cast<int>(rank)) {
          thread.call("MPI_Send", sent, sent, {Send{1 - rank, 0}});
        } else {
          thread.call("MPI_Recv", i == 0 ? 0s : i * turn - flight, sent + flight, {Receive{1 - rank, 0}});
        }
      }
      const Time end = 2 * rounds * turn - (rank == 1 ? flight : 0s);
      thread.finalize(end, end);
    }
    trace.finish();
  }

  // Each rank swaps `bytes` with its partner, computes for `work` meanwhile, and has them after `step`.
  void write_swaps(const std::vector<std::uint32_t>& hosts, const std::vector<Rank>& partners,
                   std::uint64_t bytes, Time work, Time step, const char* transport = nullptr) {
    Trace trace = new_trace(hosts);
    if (transport != nullptr) trace.set_property(property::transport, transport);
    for (Rank rank = 0; rank < hosts.size(); ++rank) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      for (int i = 0; i < rounds; ++i) {
        thread.call("MPI_Irecv", i * step, i * step, {ReceivePosted{1}})
            .call("MPI_Isend", i * step, i * step, {Send{partners[rank], bytes, 0, synthetic::world, 2}})
            .call("MPI_Waitall", i * step + work, (i + 1) * step,
                  {Receive{partners[rank], bytes, 0, synthetic::world, 1}, SendDone{2}});
      }
      thread.finalize(rounds * step, rounds * step);
    }
    trace.finish();
  }
};

// Over TCP, 1,448 of a frame's 1,514 bytes are data.
TEST_F(Predicting, GivesEachNominalRateAsAnAchievedOneToo) {
  write_swaps({0, 1}, {1, 0}, 1'000'000, 0s, 10ms, "tcp_remote");
  const predict::Prediction prediction = predict_last({});
  const std::vector<predict::Choice> choices = prediction.all_choices();
  EXPECT_NEAR(choices.at(0).wall.achieved_rate.value_or(0), 1e8, 1e6);
  EXPECT_NEAR(choices.at(1).wall.achieved_rate.value_or(0), 1.25e8 * 1448 / 1514, 1);
  EXPECT_EQ(choices.back().wall.achieved_rate, std::nullopt);
  // The job only transfers, so 5% more time is that much less rate.
  EXPECT_NEAR(prediction.tolerated_achieved_rate.value_or(0), 1e8 / 1.05, 1e6);
  EXPECT_NEAR(prediction.tolerated_bandwidth.value_or(0), 1e8 / 1.05 * 1514 / 1448, 1e6);
}

TEST_F(Predicting, AddsOrSavesTheLatencyOncePerMessage) {
  write_ping_pong({0, 1}, 100us);
  EXPECT_NEAR(predict_last({}).misfit, 0, 1e-9);
  EXPECT_NEAR(predict_last({.latency = 1e-3}).predicted.likely, 0.2, 1e-9);
  EXPECT_NEAR(predict_last({.latency = 2e-6}).predicted.likely, 0.1002, 1e-9);
}

TEST_F(Predicting, SaysByHowMuchItsModelMissesTheRun) {
  // Every fourth message takes 10 ms longer than the link that the others show.
  Trace trace = new_trace({0, 1});
  for (const Rank rank : {0, 1}) {
    auto& thread = trace.thread(rank).init(0s, 0s);
    Time now{};
    for (int i = 0; i < 40; ++i) {
      const Time start = std::exchange(now, now + (i % 4 == 0 ? 11ms : 1ms));
      thread.call("MPI_Sendrecv", start, now, {Send{1 - rank, 0}, Receive{1 - rank, 0}});
    }
    thread.finalize(now, now);
  }
  trace.finish();
  const auto prediction = predict_last({});
  EXPECT_NEAR(prediction.misfit, 0.1, 1e-9);
  EXPECT_THAT(prediction.warnings, testing::Contains(HasSubstr("misses the run as it was by 0.10 s")));
}

TEST_F(Predicting, FindsTheLatencyThatCostsFivePercent) {
  write_ping_pong({0, 1}, 100us);
  EXPECT_NEAR(predict_last({}).tolerated_latency.value_or(0), 155e-6, 1e-7);
}

TEST_F(Predicting, TakesWhatOneHostCannotShowFromAReference) {
  write_ping_pong({0, 0}, 1us);
  const predict::Reference reference{"osu.txt", {.network = {.latency = 50e-6}}};
  const auto prediction = predict_last({.ranks_per_host = 1, .reference = reference});
  EXPECT_NEAR(prediction.predicted.likely, 0.105, 1e-9);
  EXPECT_THAT(prediction.assumptions, testing::Contains(HasSubstr("50.0 us is taken from osu.txt")));
}

TEST_F(Predicting, HidesTransfersBehindComputingAsFarAsTheyFit) {
  write_swaps({0, 1}, {1, 0}, 50'000, 10ms, 50ms);
  EXPECT_NEAR(predict_last({.bandwidth = 2e6}).predicted.likely, 1.25, 0.005);
  EXPECT_NEAR(predict_last({.bandwidth = 0.5e6}).predicted.likely, 5, 0.005);
  EXPECT_NEAR(predict_last({.bandwidth = 1e9}).predicted.likely, 0.5, 0.005);
}

TEST_F(Predicting, SharesAHostsLinkAmongItsRanks) {
  write_swaps({0, 0, 1, 1}, {2, 3, 0, 1}, 50'000, 1ms, 100ms);
  const auto prediction = predict_last({.ranks_per_host = 1});
  EXPECT_NEAR(prediction.run.links.network.bandwidth.value_or(0), 1e6, 1e4);
  EXPECT_NEAR(prediction.misfit, 0, 0.05);
  EXPECT_NEAR(prediction.predicted.likely, 2.5, 0.05);
}

TEST_F(Predicting, ProposesAMapThatKeepsPartnersTogether) {
  write_swaps({0, 1, 0, 1}, {1, 0, 3, 2}, 50'000, 1ms, 100ms);
  const auto prediction = predict_last({});
  const predict::Proposal proposal = prediction.proposal.value_or(predict::Proposal());
  EXPECT_NEAR(proposal.predicted.likely, 0.05, 0.01);
  EXPECT_EQ(predict::slurm_hostfile(prediction.run, proposal.placement.hosts),
            "node0\nnode0\nnode1\nnode1\n");
  EXPECT_THAT(predict::open_mpi_rankfile(prediction.run, proposal.placement.hosts),
              HasSubstr("rank 3=node1 slot=1\n"));
  EXPECT_THAT(make_report(prediction.run).findings.at(0).whole_advice(),
              HasSubstr("0 B would cross instead of 10.0 MB"));
}

#ifdef MPIWHY_HAS_METIS
TEST_F(Predicting, FindsAMapThatNoLauncherFlagGives) {
  write_swaps({0, 0, 0, 0, 1, 1, 1, 1}, {7, 6, 5, 4, 3, 2, 1, 0}, 50'000, 1ms, 200ms);
  const ProposedPlacement placement = predict_last({}).proposal.value_or(predict::Proposal()).placement;
  EXPECT_EQ(placement.network_bytes, 0);
  EXPECT_EQ(std::ranges::count(placement.hosts, 0), 4);
}
#endif

}  // namespace
}  // namespace mpiwhy::test
