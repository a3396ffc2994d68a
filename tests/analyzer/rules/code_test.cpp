#include "analyzer/model/cores.hpp"
#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

TEST_F(Code, ImbalanceNamesTheUnevenFunctionAndNotTheLargest) {
  const auto findings = findings_with(
      {{{{5s, {in("forces")}}, {1s, {in("chemistry")}}}}, {{{5s, {in("forces")}}, {5s, {in("chemistry")}}}}});
  EXPECT_EQ(first_of(findings), "imbalance/work");
  EXPECT_THAT(findings[0].code, testing::ElementsAre(function("chemistry", 2)));
}

TEST_F(Code, ImbalanceAsksForARepeatOnlyIfASlowerCoreCouldExplainIt) {
  const auto may_be_core = [&](Time forces, Time chemistry) {
    return evidence_of<evidence::MoreWork>(
               run_with({{{{8s, {in("forces")}}, {2s, {in("chemistry")}}}},
                         {{{forces, {in("forces")}}, {chemistry, {in("chemistry")}}}}}))
        .may_be_slower_core;
  };
  EXPECT_TRUE(may_be_core(12s, 3s));
  EXPECT_FALSE(may_be_core(8s, 7s));
  EXPECT_FALSE(may_be_core(24s, 6s));
}

TEST_F(Code, PageFaultsAreAReasonUnderEveryWayOfSampling) {
  const RankPlan seen{{{6s, {in("solve")}}, {4s, {in("fill")}, Doing::in_kernel}},
                      {{field::page_faults, 1'000'000}}};
  const RankPlan unseen{{{10s, {in("solve")}}},
                        {{field::page_faults, 1'000'000}, {field::system_ns, 4'000'000'000}}};
  for (const std::string way : {"perf", "perf_user", "timer"}) {
    const auto findings = findings_with({way == "perf" ? seen : unseen}, {{property::sampling, way}});
    EXPECT_EQ(first_of(findings), "compute/page_faults") << way;
    EXPECT_NEAR(findings.at(0).seconds, 4, 1e-3);
  }
}

// A million faults, and 4 s in a kernel that the samples do not see.
TEST_F(Code, UnseenPageFaultsArePricedAtTheirOwnHostsCost) {
  const RankPlan rank{{{10s, {in("solve")}}},
                      {{field::page_faults, 1'000'000}, {field::system_ns, 4'000'000'000}}};
  const auto at = [&](const std::string& price) {
    return explanation_of(
        run_with({rank}, {{property::sampling, "perf_user"}, {property::page_fault_ns, price}}));
  };
  EXPECT_NEAR(at("3000").seconds, 4, 1e-3);
  const Explanation cheap = at("700");
  EXPECT_EQ(cheap.reason, Reason::page_faults);
  EXPECT_NEAR(cheap.seconds, 0.7, 1e-3);
  EXPECT_EQ(cheap.basis, Basis::modelled);
  EXPECT_TRUE(cheap.remedies.at(0).fix.value_or(Fix()).saving.promised);
  const Explanation unknown = at("");
  EXPECT_EQ(unknown.basis, Basis::assumed);
  EXPECT_FALSE(unknown.remedies.at(0).fix.value_or(Fix()).saving.promised);
}

// A million faults for 10,000 pages, on two ranks that the third outlasts.
TEST_F(Code, FaultsWhoseCureSavesNothingAreNotCalledFirstTouches) {
  const RankPlan faulting{{{6s, {in("solve")}}, {4s, {in("fill")}, Doing::in_kernel}},
                          {{field::page_faults, 999'999}}};
  const mpiwhy::Run run =
      run_with({faulting, faulting, {{{10s, {in("solve")}}}}}, {{property::peak_memory_bytes, "40960000"}});
  EXPECT_DOUBLE_EQ(evidence_of<evidence::PageFaults>(run).share_of_first_touches, 0.01);
  EXPECT_THAT(explanation_of(run).remedies, testing::IsEmpty());
  EXPECT_THAT(make_report(run).findings.at(0).advice, HasSubstr("again and again"));
}

TEST_F(Code, FileIoIsOnlyTheTimeInReadsAndWrites) {
  const RankPlan rank{{{5s, {in("solve")}},
                       {1s, {in_libc("__libc_write"), in("save")}, Doing::system_call},
                       {4s, {in_libc("stat"), in("look")}, Doing::system_call}},
                      {{field::io_bytes, 1'000'000'000}, {field::io_calls, 1000}}};
  const Explanations found = losses_of(run_with({rank})).at(0).explanations;
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].reason, Reason::system_calls);
  EXPECT_NEAR(found[0].seconds, 4, 1e-3);
  EXPECT_EQ(std::get<evidence::FileWork>(found[1].evidence).moving_data, 1s);
}

TEST_F(Code, KernelTimeThatNoCountExplainsIsNotCalledPageFaults) {
  const RankPlan rank{{{6s, {in("solve")}}, {4s, {in("solve")}, Doing::in_kernel}},
                      {{field::page_faults, 10}}};
  EXPECT_EQ(first_of(findings_with({rank})), "none");
}

TEST_F(Code, FaultsOnOneRankAreImbalanceUnlessTheyComeWithItsWork) {
  const auto rank = [](Time work, Time faults) {
    return RankPlan{{{work, {in("solve")}}, {faults, {in("fill")}, Doing::in_kernel}},
                    {{field::page_faults, faults / 2us}}};
  };
  EXPECT_EQ(first_of(findings_with({rank(4s, 0s), rank(4s, 4s)})), "imbalance/page_faults");
  EXPECT_EQ(first_of(findings_with({rank(4s, 1s), rank(12s, 3s)})), "imbalance/work");
}

TEST_F(Code, ManySystemCallsAreToldFromCopyingData) {
  const auto writing = [&](std::uint64_t bytes) {
    return findings_with(
        {{{{6s, {in("solve")}}, {4s, {in_libc("write"), in("save")}, Doing::system_call}},
          {{field::io_bytes, bytes}, {field::written_bytes, bytes}, {field::io_calls, 100'000}}}});
  };
  EXPECT_EQ(first_of(writing(1'000'000)), "compute/system_calls");
  const auto large = writing(8'000'000'000);
  EXPECT_EQ(first_of(large), "compute/file_io");
  EXPECT_THAT(large.at(0).code, testing::ElementsAre(function("save", 4)));
}

TEST_F(Code, TextThatGoesToNoFileIsNoFileIo) {
  const auto printing = [&](std::uint64_t bytes) {
    return findings_with(
        {{{{6s, {in("solve")}}, {4s, {in_libc("snprintf"), in("dump")}}}, {{field::io_bytes, bytes}}}});
  };
  EXPECT_EQ(first_of(printing(100'000'000)), "compute/file_io");
  EXPECT_EQ(first_of(printing(0)), "none");
}

TEST_F(Code, ASleepHasItsSystemCallItsFileAndItsCaller) {
  const mpiwhy::Run run = run_with(
      {{{{1s, {in("solve")}},
         {3s, {in_kernel("openat", "/nfs/mesh"), in_libc("open"), in("load")}, Doing::asleep_on_file}}}});
  const auto seen = evidence_of<evidence::FileSleep>(run);
  EXPECT_EQ(seen.longest, 3s);
  const auto place = seen.place.value_or(evidence::SleepPlace());
  EXPECT_EQ(place.system_call.file, "/nfs/mesh");
  EXPECT_EQ(place.caller.name, "load");
  EXPECT_THAT(make_report(run).findings.at(0).evidence, HasSubstr("openat on /nfs/mesh. Where: load"));
}

TEST_F(Code, CoresAreIdleOnlyIfTheJobWasGivenThem) {
  const RankPlan alone{{{8s, {in("solve")}}}};
  const mpiwhy::Run bound = run_with({alone}, {}, {"0-3"});
  const auto findings = make_report(bound).findings;
  EXPECT_EQ(first_of(findings), "compute/idle_cores");
  EXPECT_DOUBLE_EQ(findings.at(0).seconds, 6);
  EXPECT_EQ(findings.at(0).basis, Basis::assumed);
  EXPECT_EQ(bound.job->cpus_given, 4);
  EXPECT_EQ(cpus_busy(bound), 1);
  EXPECT_EQ(first_of(findings_with({alone}, {}, {"0-7"})), "none");
  EXPECT_EQ(first_of(findings_with({alone}, {{property::hyper_threads, "0,4;1,5"}}, {"0,4"})), "none");
}

TEST_F(Code, IdleCoresAreKnownToCostOnlyTheParallelRegionsShare) {
  const Explanation found =
      explanation_of(run_with({{{{2s, in_region("stencil")}, {6s, {in("assemble")}}}}}, {}, {"0-3"}));
  EXPECT_EQ(found.reason, Reason::idle_cores);
  EXPECT_DOUBLE_EQ(found.seconds, 1.5);
  EXPECT_EQ(found.basis, Basis::modelled);
}

TEST_F(Code, ASerialSectionIsPricedWhetherTheTeamSpinsOrSleeps) {
  RankPlan rank{
      {{2s, in_region("stencil")}, {6s, {in("assemble")}}, {2s, in_region("stencil"), Doing::running, 1}}};
  for (const Time spin : {0s, 6s}) {
    rank.stretches.push_back({spin, spinning(), Doing::running, 1});
    const mpiwhy::Run run = run_with({rank}, {}, {"0-1"});
    const auto findings = make_report(run).findings;
    EXPECT_EQ(first_of(findings), "compute/serial_section");
    EXPECT_DOUBLE_EQ(findings.at(0).seconds, 3);
    EXPECT_THAT(findings.at(0).code, testing::ElementsAre(function("assemble", 6)));
    EXPECT_EQ(cpus_busy(run), 1.25);
  }
}

TEST_F(Code, HyperThreadsAreBlamedOnlyWhileCoresAreFree) {
  const Properties topology = {{property::hyper_threads, "0,4;1,5;2,6;3,7"}};
  const RankPlan quick{{{6s, {in("solve")}}}}, slow{{{9s, {in("solve")}}}};
  EXPECT_EQ(first_of(findings_with({slow, slow, quick, quick}, topology, {"0", "4", "1", "2"})),
            "imbalance/hyper_threads");
  EXPECT_EQ(first_of(findings_with({slow, slow}, topology, {"0", "4"})), "compute/hyper_threads");
  EXPECT_EQ(first_of(findings_with(std::vector(8, slow), topology)), "none");
}

TEST_F(Code, AnAssumedFigureNeverLeadsAndPromisesNothing) {
  const Properties topology = {{property::hyper_threads, "0,4;1,5;2,6;3,7"}, {property::launcher, "mpirun"}};
  const RankPlan rank{{{10s, {in("solve")}}}};
  const Report alone = make_report(run_with({rank, rank}, topology, {"0", "4"}));
  EXPECT_THAT(alone.verdict, testing::StartsWith("100% of the 10.0 s is computing"));
  EXPECT_EQ(alone.findings.at(0).basis, Basis::assumed);
  EXPECT_EQ(alone.findings.at(0).fix.value_or(Fix{.saving = Saving::of(1)}).saving.promised, std::nullopt);
  EXPECT_THAT(alone.findings.at(0).advice, Not(HasSubstr("should save")));

  RankPlan sleeper = rank;
  sleeper.stretches.push_back({1s, {in_kernel("nanosleep", ""), in("rest")}, Doing::asleep});
  EXPECT_EQ(first_of(findings_with({sleeper, sleeper}, topology, {"0", "4"})), "blocked/sleep");
}

TEST_F(Code, AssumedSecondsAreNotAddedToMeasuredOnes) {
  const RankPlan rank{{{9s, {in("solve")}}, {1s, {in("fill")}, Doing::in_kernel}},
                      {{field::page_faults, 1'000'000}}};
  const Finding finding =
      findings_with({rank, rank},
                    {{property::hyper_threads, "0,4;1,5;2,6;3,7"}, {property::launcher, "mpirun"}},
                    {"0", "4"})
          .at(0);
  EXPECT_NEAR(finding.seconds, 1, 1e-3);
  EXPECT_EQ(finding.basis, Basis::measured);
  EXPECT_EQ(finding.parts.size(), 1);
  EXPECT_THAT(finding.evidence, HasSubstr("More time may go to ranks that share a physical core."));
  EXPECT_THAT(finding.details, HasSubstr("Give each rank a physical core"));
  EXPECT_EQ(finding.other_fixes.size(), 1);
}

TEST_F(Code, MpiInitSaysWhetherItWaitedAndWhere) {
  Trace trace = new_trace({0});
  trace.set_property(property::sampling, "perf");
  const std::string hwloc = "/lib/libhwloc.so.15";
  trace.thread(0)
      .enter("MPI_Init", 0s)
      .code(1s, 2s,
            {in_kernel("poll", ""), in("probe", hwloc), in("hwloc_topology_load", hwloc),
             in("PMPI_Init", "/lib/libmpi.so.40")},
            Doing::asleep)
      .sample(2s, sample_of(0s, 0s, 1))
      .leave("MPI_Init", 2s)
      .sample(3s, sample_of(1s, 0s, 1))
      .finalize(3s, 3s);
  const auto seen =
      evidence_of<evidence::SlowInit>(run_of(trace)).library.value_or(evidence::SlowInit::Library());
  EXPECT_THAT(seen.entry, function("hwloc_topology_load", 2));
  EXPECT_EQ(seen.system_call.value_or(Place()).caller, "poll");
}

}  // namespace
}  // namespace mpiwhy::test
