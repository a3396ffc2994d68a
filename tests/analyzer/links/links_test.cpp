#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

constexpr std::uint64_t megabyte = 1'000'000;

class Links : public TraceTest {
 protected:
  // Rank 0 sends `window` messages at once. They arrive after the latency and a microsecond each, and are
  // answered.
  static void write_bursts(Trace& trace, int window, std::uint64_t bytes, Time latency,
                           Time clock_error = {}) {
    constexpr int rounds = 20;
    const Time period = 2 * latency + (window + 2) * 1us;
    auto& sender = trace.thread(0).init(0s, 0s);
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < window; ++i)
        sender.call("MPI_Send", round * period, round * period, {Send{1, bytes}});
      sender.call("MPI_Recv", round * period, round * period + 2 * latency + (window - 1) * 1us,
                  {Receive{1, 4}});
    }
    sender.finalize(rounds * period, rounds * period);
    auto& receiver = trace.thread(1).init(0s, 0s);
    Time now{};
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < window; ++i) {
        const Time enter = std::exchange(now, round * period + latency + i * 1us + clock_error);
        receiver.call("MPI_Recv", enter, now, {Receive{0, bytes}});
      }
      receiver.call("MPI_Send", now, now, {Send{0, 4}});
    }
    receiver.finalize(rounds * period, rounds * period);
  }

  static void write_collective(Trace& trace, Rank ranks, const char* function,
                               const std::function<Collective(Rank)>& part) {
    for (Rank rank = 0; rank < ranks; ++rank)
      trace.thread(rank).init(0s, 0s).call(function, 0s, 1s, {part(rank)}).finalize(1s, 1s);
  }

  static void write_large_message(Trace& trace) {
    trace.thread(0).init(0s, 0s).call("MPI_Send", 0s, 1s, {Send{1, 1000 * megabyte}}).finalize(1s, 1s);
    trace.thread(1).init(0s, 0s).call("MPI_Recv", 0s, 1s, {Receive{0, 1000 * megabyte}}).finalize(1s, 1s);
  }
};

TEST_F(Links, CarryOnlyWhatAnAllToAllSendsToOtherHostsOfItsCommunicator) {
  Trace trace = new_trace({0, 0, 1, 1, 2, 2, 3, 3});
  const std::array rows = {trace.communicator({0, 1, 2, 3}), trace.communicator({4, 5, 6, 7})};
  write_collective(trace, 8, "MPI_Alltoall", [&](Rank rank) {
    return Collective{OTF2_COLLECTIVE_OP_ALLTOALL, 4 * megabyte, 4 * megabyte, no_rank, rows.at(rank / 4)};
  });
  const mpiwhy::Run run = run_of(trace);
  for (const HostLink& host : run.fabric.hosts) EXPECT_EQ(host.all().sent, 2 * megabyte * 2);
  EXPECT_NEAR(run.links.network.bandwidth.value_or(0), 4e6, 1);
}

TEST_F(Links, CarryASparseCollectivesDataWhereItsPeersAre) {
  Trace trace = new_trace({0, 0, 1, 1});
  for (Rank rank = 0; rank < 4; ++rank)
    trace.set_property(rank, property::collective_peers, std::to_string((rank + 1) % 4) + " 1000");
  write_collective(trace, 4, "MPI_Alltoallv", [](Rank) {
    return Collective{OTF2_COLLECTIVE_OP_ALLTOALLV, megabyte, megabyte};
  });
  for (const HostLink& host : run_of(trace).fabric.hosts) {
    EXPECT_EQ(host.all().sent, megabyte);
    EXPECT_EQ(host.all().received, megabyte);
  }
}

TEST_F(Links, HaveALatencyThatAWrongClockDoesNotChange) {
  Trace trace = new_trace({0, 1});
  write_bursts(trace, 1, 8, 2us, 1500ns);
  EXPECT_NEAR(run_of(trace).links.network.latency.value_or(0), 2e-6, 1e-9);
}

TEST_F(Links, HaveALatencyThatAQueueOfMessagesDoesNotChange) {
  Trace trace = new_trace({0, 1});
  write_bursts(trace, 64, 8, 2us);
  EXPECT_NEAR(run_of(trace).links.network.latency.value_or(0), 2e-6, 0.3e-6);
}

TEST_F(Links, ShowNoLatencyInLargeMessages) {
  Trace trace = new_trace({0, 1});
  write_large_message(trace);
  EXPECT_EQ(run_of(trace).links.network.latency, std::nullopt);
}

TEST_F(Links, ShowNoLatencyInOneLateMessage) {
  for (const std::uint32_t second_host : {0, 1}) {
    Trace trace = new_trace({0, second_host});
    trace.thread(0).init(0s, 0s).call("MPI_Send", 0s, 0s, {Send{1, 250}}).finalize(1s, 1s);
    trace.thread(1).init(0s, 0s).call("MPI_Recv", 0s, 330ms, {Receive{0, 250}}).finalize(1s, 1s);
    const mpiwhy::Run run = run_of(trace);
    EXPECT_EQ(run.links.network.latency, std::nullopt);
    EXPECT_EQ(run.links.local.latency, std::nullopt);
    EXPECT_EQ(explanation_of(run).reason, std::nullopt);
  }
}

// A hundred messages of 20 us, between hosts that each have a clock of their own.
TEST_F(Links, ShowALatencyOnlyIfEnoughMessagesCameBack) {
  const auto latency = [&](int answers, Time flight) {
    Trace trace = new_trace({0, 1});
    auto& sender = trace.thread(0).init(0s, 0s);
    for (int i = 0; i < 100; ++i) sender.call("MPI_Send", i * 1ms, i * 1ms, {Send{1, 8}});
    for (int i = 1; i <= answers; ++i) sender.call("MPI_Recv", i * 1s, i * 1s + flight, {Receive{1, 8}});
    sender.finalize(9s, 9s);
    auto& receiver = trace.thread(1).init(0s, 0s);
    for (int i = 0; i < 100; ++i) receiver.call("MPI_Recv", i * 1ms, i * 1ms + 20us, {Receive{0, 8}});
    for (int i = 1; i <= answers; ++i) receiver.call("MPI_Send", i * 1s, i * 1s, {Send{0, 8}});
    receiver.finalize(9s, 9s);
    return run_of(trace).links.network.latency;
  };
  EXPECT_EQ(latency(0, 0s), std::nullopt);
  EXPECT_EQ(latency(1, 330ms), std::nullopt);
  EXPECT_NEAR(latency(3, 30us).value_or(0), 25e-6, 1e-9);
}

// TCP moves the message at 8 Gbit/s.
TEST_F(Links, AreBlamedOnTcpOnlyIfItCarriedTheDataBesideAFasterFabric) {
  const auto reason = [&](const char* tcp_bytes, const std::string& layer, std::uint64_t gigabits) {
    Trace trace = new_trace({0, 1});
    trace.set_property(property::tcp_remote_bytes, tcp_bytes);
    if (!layer.empty()) trace.set_property(property::rdma_port, "mlx5_0:1");
    trace.set_property(property::rdma_link_layer, layer);
    trace.set_property(property::rdma_bits_per_second, std::to_string(gigabits * 1'000'000'000));
    write_large_message(trace);
    return explanation_of(run_of(trace)).reason;
  };
  EXPECT_EQ(reason("1000000100", "InfiniBand", 100), Reason::tcp_fallback);
  EXPECT_EQ(reason("1000000100", "Ethernet", 100), Reason::tcp_fallback);
  EXPECT_EQ(reason("1000000100", "Ethernet", 25), Reason::bandwidth);
  EXPECT_EQ(reason("1000000100", "InfiniBand", 2), Reason::bandwidth);
  EXPECT_EQ(reason("1000000100", "", 0), Reason::bandwidth);
  EXPECT_EQ(reason("5000", "InfiniBand", 100), Reason::bandwidth);
}

TEST_F(Links, WithinAHostAreTcpIfItsSocketsCarriedTheDataWhateverIsMapped) {
  const auto reason = [&](const char* tcp_bytes) {
    Trace trace = new_trace({0, 0});
    trace.set_property(property::transport, "shared_memory,tcp_local");
    trace.set_property(property::tcp_local_bytes, tcp_bytes);
    write_large_message(trace);
    return first_of(report_of(trace).findings);
  };
  EXPECT_EQ(reason("1000000100"), "local_communication/tcp_within_host");
  EXPECT_EQ(reason("5000"), "local_communication/volume");
}

TEST_F(Links, WithinAHostGetNoReasonForTimeThatTheirMessagesDoNotExplain) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1})
    trace.thread(rank).init(0s, 0s).call("MPI_Barrier", 0s, 1ms, {Collective{}}).finalize(1ms, 1ms);
  EXPECT_EQ(first_of(report_of(trace).findings), "local_communication/null");
}

using Topology = TraceTest;

TEST_F(Topology, ExplainsSlowRanksOnTheFullerSocketAsWellAsWorkDoes) {
  const auto reason = [&](const std::vector<Time>& lengths) {
    Trace trace = new_trace({0, 0, 0, 0});
    trace.set_property(0, property::sockets, "0-2;3-5");
    for (Rank rank = 0; rank < 4; ++rank) trace.set_property(rank, property::cpus, std::to_string(rank));
    write_one_step(trace, lengths);
    return first_of(report_of(trace).findings);
  };
  EXPECT_EQ(reason({2s, 2s, 2s, 1s}), "imbalance/null");
  EXPECT_EQ(reason({2s, 1s, 2s, 1s}), "imbalance/work");
}

TEST_F(Topology, CountsOnlyTheJobsPartOfAHost) {
  Trace trace = new_trace({0, 0, 0, 0});
  trace.set_property(property::host_cpus, "64");
  trace.set_property(property::cpus, "8-9");
  trace.set_property(0, property::cpuset, "8-9");
  write_one_step(trace, {2s, 2s, 2s, 2s}, [](Rank, Time) { return sample_of(1s, 1s); });
  EXPECT_EQ(evidence_of<evidence::Oversubscribed>(run_of(trace)).usable_cpus, 2);
}

TEST_F(Topology, ShowsAnotherProcessOnlyIfTheCpusWereBusierThanTheJob) {
  const auto reason = [&](const char* loads) {
    Trace trace = new_trace({0, 0});
    trace.set_property(property::cpus, "0-1");
    trace.set_property(0, property::cpu_loads, loads);
    write_one_step(trace, {2s, 2s}, [](Rank, Time) { return sample_of(1s, 1s); });
    return first_of(report_of(trace).findings);
  };
  EXPECT_EQ(reason("99"), "cpu_contention/other_process");
  EXPECT_EQ(reason("90"), "cpu_contention/null");
}

}  // namespace
}  // namespace mpiwhy::test
