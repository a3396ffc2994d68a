#include "analyzer/model/transport.hpp"
#include "analyzer/wording/caveats.hpp"
#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class Findings : public TraceTest {
 protected:
  // Two ranks that wait for a CPU half of the time.
  mpiwhy::Run contending(const std::map<std::string_view, std::string>& properties, Time other_threads = {}) {
    Trace trace = new_trace({0, 0});
    trace.set_property(property::host_cpus, "8");
    trace.set_property(property::host_cores, "8");
    for (const auto& [name, value] : properties) trace.set_property(name, value);
    write_one_step(trace, {2s, 2s}, [&](Rank, Time) { return sample_of(1s, 1s, 0, 0, other_threads); });
    return run_of(trace);
  }
  Finding contention_with(const std::map<std::string_view, std::string>& properties,
                          Time other_threads = {}) {
    return make_report(contending(properties, other_threads)).findings.at(0);
  }

  std::string imbalance_on(const std::vector<std::uint32_t>& hosts, const std::vector<Time>& lengths) {
    Trace trace = new_trace(hosts);
    write_one_step(trace, lengths);
    return first_of(report_of(trace).findings);
  }

  std::string sleep_with(std::uint64_t io_bytes) {
    Trace trace = new_trace({0});
    write_one_step(trace, {2s}, [&](Rank, Time) { return sample_of(1s, 0s, 1, io_bytes); });
    return first_of(report_of(trace).findings);
  }
};

TEST_F(Findings, NameWhoSharesACoreInTheLaunchersWords) {
  const Finding finding = contention_with({{property::cpus, "0"}, {property::launcher, "mpirun"}});
  EXPECT_EQ(finding.reason(), Reason::shared_core);
  EXPECT_EQ(finding.evidence, "Ranks 0 and 1 are both bound to CPU 0 of node0.");
  EXPECT_THAT(finding.advice, HasSubstr("`mpirun --bind-to core`"));
  EXPECT_THAT(contention_with({{property::cpus, "0"}, {property::launcher, "srun"}}).advice,
              HasSubstr("`srun --cpu-bind=cores`"));
}

TEST_F(Findings, ShowWhoSharesACoreAndWhetherTheBindingChangedAfterInit) {
  const auto seen =
      evidence_of<evidence::SharedCore>(contending({{property::cpus, "0"}, {property::cpus_at_init, "0-7"}}));
  EXPECT_THAT(seen.confined, testing::ElementsAre(0, 1));
  EXPECT_THAT(seen.cpus, testing::ElementsAre(0));
  EXPECT_TRUE(seen.was_bound_again);
}

TEST_F(Findings, TellTheReasonsForContentionApart) {
  EXPECT_EQ(contention_with({{property::cpus, "0"}, {property::host_cpus, "1"}}).reason(),
            Reason::oversubscribed);
  EXPECT_EQ(contention_with({{property::cpus, "0-1"}}, 1s).reason(), Reason::threads);
  EXPECT_EQ(contention_with(
                {{property::cpus, "0-7"}, {property::cpu_quota, "1"}, {property::throttled_ns, "1000000000"}})
                .reason(),
            Reason::quota);
  EXPECT_EQ(
      contention_with({{property::cpus, "0-7"}, {property::cpu_quota, "4"}, {property::throttled_ns, "0"}})
          .reason(),
      Reason::other_process);
  EXPECT_EQ(contention_with({}).reason(), std::nullopt);
}

// Its own helper thread has the CPU.
TEST_F(Findings, DoNotAdviseBindingARankThatHasACoreOfItsOwn) {
  Trace trace = new_trace({0});
  trace.set_property(property::host_cpus, "8");
  trace.set_property(property::launcher, "mpirun");
  trace.set_property(property::cpus, "3");
  write_one_step(trace, {10s}, [](Rank, Time) { return sample_of(9s, 1s, 0, 0, 600ms); });
  const std::vector<Finding> findings = report_of(trace).findings;
  ASSERT_EQ(first_of(findings), "cpu_contention/null");
  EXPECT_THAT(findings[0].advice, testing::Not(HasSubstr("bind")));
}

TEST_F(Findings, NameOnlyTheProcessesThatTookANotablePartOfTheWait) {
  const auto beside = [&](const std::string& processes) {
    return contention_with({{property::cpus, "0-7"}, {property::other_processes, processes}});
  };
  const Finding finding = beside("600000000 Web Content\n300000000 cc1\n150000000 sshd\n");
  EXPECT_THAT(finding.processes, testing::ElementsAre("Web Content", "cc1"));
  EXPECT_THAT(finding.evidence, HasSubstr("\"Web Content\" ran there for at least 0.60 s"));
  EXPECT_THAT(beside("50000000 sshd\n").processes, testing::IsEmpty());
}

TEST_F(Findings, BlameAHostOnlyIfAllItsRanksAreSlow) {
  EXPECT_EQ(imbalance_on({0, 0, 1, 1}, {1s, 1s, 2s, 2s}), "imbalance/slow_host");
  EXPECT_EQ(imbalance_on({0, 0, 1, 1}, {1s, 2s, 1s, 2s}), "imbalance/work");
  EXPECT_EQ(imbalance_on({0, 0, 1, 1}, {5s, 8s, 17s, 20s}), "imbalance/work");
  EXPECT_EQ(imbalance_on({0, 0}, {1s, 2s}), "imbalance/work");
  EXPECT_EQ(imbalance_on({0, 1}, {1s, 2s}), "imbalance/null");
  EXPECT_EQ(imbalance_on({0, 1}, {2s, 2s}), "none");
}

TEST_F(Findings, TellFilesFromSleepOnlyWhenTheBytesDo) {
  EXPECT_EQ(sleep_with(1 << 20), "blocked/file_io");
  EXPECT_EQ(sleep_with(0), "blocked/sleep");
  EXPECT_EQ(sleep_with(20), "blocked/null");
  // A few lines of a log do not explain a second.
  EXPECT_EQ(sleep_with(600), "blocked/null");
}

TEST_F(Findings, TellTheThreeSlowStartsApart) {
  const auto start = [&](Time first_enter, Time second_enter) {
    Trace trace = new_trace({0, 0});
    trace.thread(0).enter("main", 0s).init(first_enter, 4s).finalize(5s, 5s).leave("main", 5s);
    trace.thread(1).enter("main", 0s).init(second_enter, 4s).finalize(5s, 5s).leave("main", 5s);
    return first_of(report_of(trace).findings);
  };
  EXPECT_EQ(start(0s, 0s), "startup/mpi_init");
  EXPECT_EQ(start(0s, 3s), "startup/late_rank");
  EXPECT_EQ(start(3s, 3s), "startup/before_init");
}

TEST_F(Findings, ShowAHangWithoutBlamingCommunication) {
  Trace trace = new_trace({0, 0, 0});
  trace.set_property(property::ending, "killed");
  trace.thread(0).init(0s, 0s).call("MPI_Barrier", 1s, 60s, {Collective{}, synthetic::NeverReturned{}});
  trace.thread(1).init(0s, 0s).call("MPI_Barrier", 1s, 60s, {Collective{}, synthetic::NeverReturned{}});
  trace.thread(2).init(0s, 0s).call("MPI_Recv", 1s, 60s, {synthetic::NeverReturned{"0"}});
  const Report report = report_of(trace);
  EXPECT_EQ(first_of(report.findings), "hang/null");
  EXPECT_THAT(report.verdict, HasSubstr("a deadlock"));
  EXPECT_THAT(report.run.unfinished.at(0).known_awaited(), testing::ElementsAre(2));
  EXPECT_THAT(report.run.unfinished.at(2).known_awaited(), testing::ElementsAre(0));
}

TEST_F(Findings, DoNotBlameTheNetworkForWaitingOnAMissingRank) {
  Trace trace = new_trace({0, 1});
  trace.set_property(1, property::ending, "missing");
  trace.thread(0).init(0s, 0s).call("MPI_Recv", 1s, 9s, {Receive{1, 8}}).finalize(9s, 9s);
  const Report report = report_of(trace);
  EXPECT_EQ(first_of(report.findings), "none");
  EXPECT_THAT(report.warnings, testing::Contains(HasSubstr("nothing from rank 1")));
  // The trace does not say that the missing rank was on another host.
  EXPECT_THAT(report.warnings,
              testing::Contains(HasSubstr("8.00 s under \"Local communication\" is no finding")));
}

TEST_F(Findings, PutAMissingRankOnNoHost) {
  Trace trace = new_trace({0, 1, 1});
  trace.set_property(2, property::ending, "missing");
  const synthetic::Communicator pair = trace.communicator({1, 2});
  trace.thread(0).init(0s, 0s).finalize(9s, 9s);
  trace.thread(1)
      .init(0s, 0s)
      .call("MPI_Send", 1s, 4s, {Send{2, 1000}})
      .call("MPI_Barrier", 4s, 9s, {Collective{.communicator = pair}})
      .finalize(9s, 9s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(cause_of(run, Cause::network), 0);
  EXPECT_EQ(run.traffic.network_collectives, 0);
  EXPECT_EQ(run.fabric.hosts.at(0).all().received, 0);
  EXPECT_EQ(message_bytes_between_hosts(run), std::nullopt);
}

TEST_F(Findings, LeaveOpenWhatATraceWithoutSamplesCannotTell) {
  Trace trace = new_trace({0, 0}, synthetic::Origin::other_tool);
  trace.thread(0).init(0s, 0s).call("MPI_Barrier", 1s, 3s, {Collective{}}).finalize(3s, 3s);
  trace.thread(1).init(0s, 0s).call("MPI_Barrier", 3s, 3s, {Collective{}}).finalize(3s, 3s);
  const Report report = report_of(trace);
  EXPECT_EQ(first_of(report.findings), "imbalance/null");
  EXPECT_EQ(report.run.causes[Cause::blocked], std::nullopt);
}

TEST_F(Findings, DoNotCallAHangUnevenWork) {
  Trace trace = new_trace({0, 0});
  trace.thread(0).init(0s, 0s).call("MPI_Barrier", 1s, 60s, {Collective{}, synthetic::NeverReturned{}});
  trace.thread(1).init(0s, 0s).call("MPI_Comm_rank", 60s, 60s);
  EXPECT_EQ(first_of(report_of(trace).findings), "none");
}

TEST_F(Findings, DoNotBlameTheNetworkForWaitsThatWrongClocksHide) {
  Trace trace = new_trace({0, 1});
  trace.thread(0).init(0s, 0s).call("MPI_Barrier", 0s, 999ms, {Collective{}}).finalize(2s, 2s);
  trace.thread(1).init(0s, 0s).call("MPI_Barrier", 1s, 1s, {Collective{}}).finalize(1s, 2s);
  const Report report = report_of(trace);
  EXPECT_EQ(report.run.ranks[0].quality.early_arrivals, 1);
  EXPECT_EQ(std::ranges::count(report.findings, Cause::network, &Finding::cause), 0);
}

TEST_F(Findings, GiveNoReasonWhereTheMessagesCannotExplainTheTime) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1}) {
    trace.thread(rank)
        .init(0s, 0s)
        .call("MPI_Reduce_local", 0s, 1s)
        .call("MPI_Barrier", 1s, 1s, {Collective{}})
        .finalize(1s, 1s);
  }
  EXPECT_EQ(first_of(report_of(trace).findings), "local_communication/null");
}

TEST(Settings, WarnOfNearMissesAndOtherMpisOnly) {
  using testing::ElementsAre;
  const auto doubts_about = [](const std::map<std::string, std::string>& settings, MpiFamily mpi) {
    return doubtful_settings({.mpi = mpi, .settings = settings});
  };
  EXPECT_THAT(doubts_about({{"I_MPI_FABRIC", "shm"}}, MpiFamily::intel),
              ElementsAre(HasSubstr("I_MPI_FABRICS")));
  EXPECT_THAT(doubts_about({{"OMP_NUM_THRAEDS", "2"}}, MpiFamily::mpich),
              ElementsAre(HasSubstr("OMP_NUM_THREADS")));
  EXPECT_THAT(doubts_about({{"I_MPI_PIN", "1"}}, MpiFamily::open_mpi), ElementsAre(HasSubstr("Intel MPI")));
  EXPECT_THAT(doubts_about({{"OMPI_MCA_mtl", "ofi"}, {"OMPI_MCA_rml", "oob"}, {"I_MPI_ROOT", "/x"}},
                           MpiFamily::open_mpi),
              testing::IsEmpty());
}

}  // namespace
}  // namespace mpiwhy::test
