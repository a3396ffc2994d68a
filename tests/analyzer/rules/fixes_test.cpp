#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using testing::Contains, testing::ElementsAre, testing::IsEmpty, testing::Pair;
using Described = std::map<std::string, std::string>;

class Fixes : public TraceTest {
 protected:
  static void describe(Trace& trace, const Described& properties) {
    for (const std::string_view count : {property::host_cpus, property::host_cores})
      trace.set_property(count, "2");
    for (const auto& [name, value] : properties)
      trace.set_property(
          std::isupper(name[0]) != 0 ? std::string(property::setting_prefix) + name : "mpiwhy::" + name,
          value);
  }
  // Each rank has a CPU for half of its 2 s.
  Finding crowded(std::size_t ranks, const Described& properties, Time other_threads = {}) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks));
    describe(trace, properties);
    write_one_step(trace, std::vector<Time>(ranks, 2s),
                   [&](Rank, Time) { return sample_of(1s, 1s, 0, 0, other_threads); });
    return report_of(trace).findings.at(0);
  }
  // The bytes take 1 s.
  Finding transfer(std::vector<std::uint32_t> hosts, const Described& properties,
                   std::uint64_t bytes = 10'000'000) {
    Trace trace = new_trace(std::move(hosts));
    describe(trace, properties);
    trace.thread(0).init(0s, 0s).call("MPI_Send", 0s, 1s, {Send{1, bytes}}).finalize(1s, 1s);
    trace.thread(1).init(0s, 0s).call("MPI_Recv", 0s, 1s, {Receive{0, bytes}}).finalize(1s, 1s);
    return report_of(trace).findings.at(0);
  }
  // Of 1 s in ten broadcasts of 100 MB, and 0.5 s in a message of 1 GB.
  Loss broadcasts(const Described& properties) {
    constexpr std::uint64_t block = 100'000'000;
    Trace trace = new_trace({0, 0});
    describe(trace, properties);
    for (const Rank rank : {0, 1}) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      for (Time now{}; now < 1s; now += 100ms)
        thread.call("MPI_Bcast", now, now + 100ms,
                    {Collective{OTF2_COLLECTIVE_OP_BCAST, rank == 0 ? 2 * block : 0, block, 0}});
      thread.call("MPI_Sendrecv", 1s, 1500ms, {Send{1 - rank, 10 * block}, Receive{1 - rank, 10 * block}})
          .finalize(1500ms, 1500ms);
    }
    return losses_of(run_of(trace)).at(0);
  }
  static Fix fix_of(const Finding& finding) { return finding.fix.value_or(Fix{{"none"}}); }
};

TEST_F(Fixes, AStepThatGotFewerCpusThanItsJobHasAsksForThem) {
  const Fix fix = fix_of(crowded(
      1, {{"launcher", "srun"}, {"cpus", "0"}, {"cpuset", "0"}, {"SLURM_JOB_CPUS_PER_NODE", "2"}}, 1s));
  EXPECT_THAT(fix.launcher_args, ElementsAre("--cpus-per-task=2"));
  EXPECT_EQ(fix.saving.promised, 1);
}

TEST_F(Fixes, FewerRanksOrThreadsAreNoFixWhereTheSameWorkRemains) {
  EXPECT_FALSE(crowded(4, {{"launcher", "mpirun"}, {"cpus", "0-1"}}).fix);
  const Finding threads =
      crowded(1, {{"launcher", "srun"}, {"cpus", "0"}, {"SLURM_JOB_CPUS_PER_NODE", "1"}}, 1s);
  EXPECT_FALSE(threads.fix);
  EXPECT_THAT(threads.advice, HasSubstr("More cores"));
}

TEST_F(Fixes, OneHostMustHaveTheCoresAndTheMemory) {
  const Described fits{{"launcher", "mpirun"}, {"memory_bytes", "1000"}, {"peak_memory_bytes", "400"}};
  const Fix fix = fix_of(transfer({0, 1}, fits));
  EXPECT_THAT(fix.launcher_args, Contains(HasSubstr("ppr:2:node")));
  EXPECT_NEAR(fix.saving.promised.value_or(0), 1, 0.01);
  for (Described tight : {Described{{"peak_memory_bytes", "600"}}, Described{{"cpuset", "1"}}}) {
    tight.insert(fits.begin(), fits.end());
    EXPECT_FALSE(transfer({0, 1}, tight).fix);
  }
}

// Any memory copies 10 MB in no time to speak of. 4 GB may take most of the second.
TEST_F(Fixes, SharedMemoryPromisesASavingOnlyIfItsOwnCostCannotMatter) {
  const Described over_tcp{{"launcher", "srun"},
                           {"mpi_family", "openmpi"},
                           {"transport", "tcp_local"},
                           {"OMPI_MCA_btl", "self,tcp"}};
  EXPECT_EQ(fix_of(transfer({0, 0}, over_tcp)).saving.promised, 1);
  const Finding large = transfer({0, 0}, over_tcp, 4'000'000'000);
  EXPECT_EQ(fix_of(large).saving.promised, std::nullopt);
  EXPECT_EQ(fix_of(large).saving.at_most, 1);
  EXPECT_THAT(large.advice, HasSubstr("at most 1.00 s"));
}

// The trace shows that memory takes as long for these bytes as the network did.
TEST_F(Fixes, AFixThatSavesNothingTakesItsAdviceWithIt) {
  constexpr std::uint64_t bytes = 1'000'000'000;
  Trace trace = new_trace({0, 0, 1});
  describe(trace, {{"launcher", "mpirun"}});
  for (const std::string_view count : {property::host_cpus, property::host_cores})
    trace.set_property(count, "8");
  trace.thread(0)
      .init(0s, 0s)
      .call("MPI_Send", 0s, 4s, {Send{1, bytes}})
      .call("MPI_Send", 4s, 5s, {Send{2, bytes}})
      .finalize(5s, 5s);
  trace.thread(1).init(0s, 0s).call("MPI_Recv", 0s, 4s, {Receive{0, bytes}}).finalize(4s, 5s);
  trace.thread(2).init(0s, 0s).call("MPI_Recv", 0s, 5s, {Receive{0, bytes}}).finalize(5s, 5s);
  const Finding network = report_of(trace).findings.at(1);
  EXPECT_EQ(network.reason(), Reason::bandwidth);
  EXPECT_FALSE(network.fix);
  EXPECT_THAT(network.advice, testing::Not(HasSubstr("One host")));
}

TEST_F(Fixes, OneRunDoesNotSayThatFewerRanksAreSlower) {
  Trace trace = new_trace({0, 0});
  for (const Rank rank : {0, 1})
    trace.thread(rank)
        .init(0s, 0s)
        .call("MPI_Sendrecv", 9s, 10s, {Send{1 - rank, 1 << 30}, Receive{1 - rank, 1 << 30}})
        .finalize(10s, 10s);
  EXPECT_THAT(report_of(trace).findings.at(0).whole_advice(),
              testing::EndsWith("measures whether fewer ranks are faster."));
}

TEST_F(Fixes, TimeInAForcedAlgorithmIsNotPutDownToTheData) {
  for (const Described& forced :
       {Described{{"mpi_family", "openmpi"},
                  {"OMPI_MCA_coll_tuned_use_dynamic_rules", "true"},
                  {"OMPI_MCA_coll_tuned_bcast_algorithm", "pipeline"}},
        Described{{"mpi_family", "mpich"}, {"MPIR_CVAR_BCAST_INTRA_ALGORITHM", "nb"}},
        Described{{"mpi_family", "intelmpi"}, {"I_MPI_ADJUST_BCAST", "3"}}}) {
    const Explanations found = broadcasts(forced).explanations;
    EXPECT_EQ(found.at(0).reason, std::nullopt);
    EXPECT_NEAR(found.at(0).seconds, 1, 1e-9);
    const Saving saving = found.at(0).remedies.at(0).fix.value_or(Fix()).saving;
    EXPECT_EQ(saving.promised, std::nullopt);
    EXPECT_NEAR(saving.at_most, 1, 1e-9);
    EXPECT_EQ(found.at(1).reason, Reason::volume);
    EXPECT_NEAR(found.at(1).seconds, 0.5, 1e-9);
  }
}

TEST_F(Fixes, ASettingThatDoesNotChooseThatAlgorithmRaisesNoDoubt) {
  for (const Described& usual :
       {Described{{"mpi_family", "openmpi"}, {"OMPI_MCA_coll", "^hcoll"}},
        Described{{"mpi_family", "openmpi"}, {"OMPI_MCA_coll_tuned_bcast_algorithm", "3"}},
        Described{{"mpi_family", "mpich"}, {"MPIR_CVAR_BCAST_INTRA_ALGORITHM", "auto"}},
        Described{{"mpi_family", "openmpi"}, {"I_MPI_ADJUST_BCAST", "3"}},
        Described{{"mpi_family", "intelmpi"}, {"I_MPI_ADJUST_ALLREDUCE", "3"}}}) {
    const Explanation found = broadcasts(usual).explanations.at(0);
    EXPECT_EQ(found.reason, Reason::volume);
    EXPECT_NEAR(found.seconds, 1.5, 1e-9);
  }
}

TEST_F(Fixes, IntelsLauncherIsToldToOverruleSlurm) {
  EXPECT_THAT(fix_of(transfer({0, 1}, {{"launcher", "hydra"}, {"mpi_family", "intelmpi"}})).environment,
              ElementsAre(Pair("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", "0")));
}

TEST_F(Fixes, OnlyTheSettingsOfTheLayerInUseAreUndone) {
  Described over_tcp{{"launcher", "srun"},         {"mpi_family", "openmpi"}, {"transport", "tcp_local"},
                     {"OMPI_MCA_btl", "self,tcp"}, {"UCX_TLS", "tcp"},        {"OMPI_MCA_pml", "ucx"}};
  const Fix fix = fix_of(transfer({0, 0}, over_tcp));
  EXPECT_THAT(fix.launcher_args, IsEmpty());
  EXPECT_THAT(fix.environment, ElementsAre(Pair("UCX_TLS", "all")));
  over_tcp["OMPI_MCA_pml"] = "ob1";
  EXPECT_THAT(fix_of(transfer({0, 0}, over_tcp)).remove, ElementsAre("OMPI_MCA_btl"));
}

}  // namespace
}  // namespace mpiwhy::test
