#include "analyzer/compare/scaling.hpp"
#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

Stretch inspected(Time length, Inspection inspection, const CalledFrom& where = at("solve", 7)) {
  return {.length = length, .stack = {where}, .inspection = inspection};
}
Stretch streaming(Time length, std::uint32_t mb_per_s) {
  return inspected(length, {Limit::memory_bandwidth, Waste::none, 800, mb_per_s});
}
Stretch wasting(Time length, Waste waste, const CalledFrom& where = at("solve", 7)) {
  return inspected(length, {Limit::core, waste}, where);
}

class Limits : public Code {
 protected:
  mpiwhy::Run run_of_like(std::size_t ranks, const std::vector<Stretch>& stretches, Properties more = {}) {
    more.insert({{property::memory_bytes_per_second, "10000000000"}, {property::launcher, "mpirun"}});
    return run_with(std::vector(ranks, RankPlan{stretches}), more);
  }
  Limit limit_of(const std::vector<Stretch>& stretches) {
    return make_report(run_of_like(1, stretches)).places.at(0).limit;
  }
  // Of four ranks against one.
  compare::ScaledRun scaled(const Stretch& on_one, const Stretch& on_four,
                            std::vector<SideBySide> copies = {}) {
    return compare::scaling_of({run_of_like(4, {on_four}), run_of_like(1, {on_one})}, {}, copies).runs[0];
  }
};

auto part(std::optional<Reason> reason, double seconds) {
  return testing::AllOf(testing::Field(&Part::reason, reason),
                        testing::Field(&Part::seconds, testing::DoubleNear(seconds, 1e-6)));
}

TEST_F(Limits, APlaceHasTheLimitOfMostOfItsSamplesOrNone) {
  const Stretch core = inspected(1s, {Limit::core}), unknown = inspected(1s, {});
  EXPECT_EQ(limit_of({streaming(3s, 9000), core}), Limit::memory_bandwidth);
  EXPECT_EQ(limit_of({core, core, core, unknown}), Limit::core);
  EXPECT_EQ(limit_of({core, core, streaming(1s, 9000)}), Limit::unknown);
  EXPECT_EQ(limit_of({core, unknown}), Limit::unknown);
  EXPECT_EQ(limit_of({inspected(20ms, {Limit::core})}), Limit::unknown);
}

TEST_F(Limits, OneRunGivesOnlyAnUpperBoundForMemory) {
  const Finding finding =
      make_report(run_of_like(2, {streaming(3s, 9000), inspected(1s, {}, at("other", 1))})).findings.at(0);
  EXPECT_THAT(finding.parts, testing::ElementsAre(part(Reason::memory_bandwidth, 3)));
  EXPECT_EQ(finding.basis, Basis::assumed);
  EXPECT_FALSE(finding.fix);
}

TEST_F(Limits, RanksOnOneOfTwoSocketsAreToldToUseBoth) {
  const auto fix =
      make_report(run_of_like(4, {streaming(3s, 9000)}, {{property::sockets, "0-3;4-7"}})).findings.at(0).fix;
  ASSERT_TRUE(fix);
  EXPECT_THAT(fix->launcher_args, testing::Contains("ppr:2:socket"));
  EXPECT_FALSE(fix->saving.promised);
}

TEST_F(Limits, ABadBuildCostsItsSamplesAndColdCodeNothing) {
  const auto findings = [&](Time wasted) {
    return make_report(run_of_like(2, {wasting(wasted, Waste::coverage), inspected(2s, {})})).findings;
  };
  EXPECT_THAT(findings(3s).at(0).parts, testing::ElementsAre(part(Reason::unoptimized_code, 3)));
  EXPECT_THAT(findings(3s).at(0).advice, HasSubstr("--coverage"));
  EXPECT_THAT(findings(50ms), testing::IsEmpty());
}

TEST_F(Limits, SubnormalsOnOneRankAreImbalance) {
  const Stretch work = inspected(1s, {Limit::core});
  const std::vector<Finding> findings = findings_with({{{work, wasting(4s, Waste::subnormals)}}, {{work}}});
  EXPECT_EQ(first_of(findings), "imbalance/denormals");
  EXPECT_NEAR(findings[0].seconds, 2, 1e-6);
}

TEST_F(Limits, AReferenceLibraryIsNamedAndOnlyItsMatrixRoutinesCountAsLost) {
  const auto finding_for = [&](Waste waste) {
    return make_report(run_of_like(1, {wasting(3s, waste, in("dgemm_", "/opt/libblas.so.3"))},
                                   {{property::tuned_blas, "/lib/libopenblas.so.0"}}))
        .findings.at(0);
  };
  const Finding finding = finding_for(Waste::reference_matrices);
  EXPECT_THAT(finding.parts, testing::ElementsAre(part(Reason::reference_library, 3)));
  EXPECT_THAT(finding.evidence, HasSubstr("/opt/libblas.so.3"));
  EXPECT_EQ(finding.fix.value().environment.at("LD_PRELOAD"), "/lib/libopenblas.so.0");
  EXPECT_FALSE(finding.fix.value().saving.promised);
  EXPECT_EQ(finding_for(Waste::reference_other).basis, Basis::assumed);
}

// One rank moves 80 GB. Four move 20 GB each, at half the rate: 4 s where 2 s would be perfect.
TEST_F(Limits, StreamsThatSlowDownAreTheMemorysBandwidth) {
  const compare::ScaledRun run = scaled(streaming(8s, 10000), streaming(4s, 5000));
  EXPECT_THAT(run.findings.at(0).parts, testing::ElementsAre(part(Reason::memory_bandwidth, 2)));
  EXPECT_NEAR(run.host_worth.value(), 2, 1e-6);
  EXPECT_THAT(run.findings[0].advice, HasSubstr("over 2 hosts"));
  EXPECT_EQ(run.wants_copies, 0);
}

TEST_F(Limits, StreamsThatKeepTheirRateAndTheirTimeAreReplicated) {
  EXPECT_THAT(scaled(streaming(8s, 10000), streaming(8s, 10000)).findings.at(0).parts,
              testing::ElementsAre(part(Reason::replicated_work, 6)));
}

// Each of four moves 40 GB, which would take 4 s at the full rate.
TEST_F(Limits, StreamsCanBeBothSlowedAndReplicated) {
  EXPECT_THAT(scaled(streaming(8s, 10000), streaming(8s, 5000)).findings.at(0).parts,
              testing::ElementsAre(part(Reason::memory_bandwidth, 4), part(Reason::replicated_work, 2)));
}

TEST_F(Limits, CopiesSideBySideSettleWhatTheTracesLeaveOpen) {
  const auto with = [&](std::vector<SideBySide> copies) {
    return scaled(inspected(8s, {}), inspected(4s, {}), std::move(copies));
  };
  EXPECT_THAT(with({}).findings.at(0).parts, testing::ElementsAre(part(std::nullopt, 2)));
  EXPECT_EQ(with({}).wants_copies, 4);
  EXPECT_THAT(with({{4, 8}}).findings.at(0).parts, testing::ElementsAre(part(Reason::replicated_work, 2)));
  EXPECT_THAT(with({{4, 16}}).findings.at(0).parts, testing::ElementsAre(part(Reason::node_contention, 2)));
  // A fifth of the 4 s goes to the full host.
  EXPECT_THAT(with({{4, 10}}).findings.at(0).parts,
              testing::ElementsAre(part(Reason::replicated_work, 1.2), part(Reason::node_contention, 0.8)));
}

// 30 MB of caches hold one copy's 20 MB, but not those of four. Each process has 10 MB beside its data.
TEST_F(Limits, CopiesThatMayOnlyHaveOutgrownTheCacheBlameNoHost) {
  const auto parts_with = [&](int alone_mb, int each_of_four_mb, double side_by_side, Limit limit = {}) {
    const auto run = [&](std::size_t ranks, Time length, int mb) {
      return run_of_like(ranks, {inspected(length, {ranks > 1 ? limit : Limit::unknown})},
                         {{property::peak_memory_bytes, std::to_string((10 + mb) * 1'000'000)},
                          {property::cache_bytes, std::to_string(30'000'000 / ranks)}});
    };
    const std::vector<SideBySide> copies{{4, side_by_side}};
    return compare::scaling_of({run(4, 4s, each_of_four_mb), run(1, 8s, alone_mb)}, {}, copies)
        .runs[0]
        .findings.at(0)
        .parts;
  };
  using testing::ElementsAre;
  EXPECT_THAT(parts_with(20, 5, 16), ElementsAre(part(std::nullopt, 2)));
  EXPECT_THAT(parts_with(20, 5, 10),
              ElementsAre(part(Reason::replicated_work, 1.2), part(std::nullopt, 0.8)));
  EXPECT_THAT(parts_with(20, 5, 8), ElementsAre(part(Reason::replicated_work, 2)));
  EXPECT_THAT(parts_with(170, 155, 16), ElementsAre(part(std::nullopt, 2)));
  EXPECT_THAT(parts_with(20, 20, 16), ElementsAre(part(Reason::node_contention, 2)));
  EXPECT_THAT(parts_with(400, 100, 16), ElementsAre(part(Reason::node_contention, 2)));
  EXPECT_THAT(parts_with(20, 5, 16, Limit::memory_latency), ElementsAre(part(Reason::node_contention, 2)));
}

TEST_F(Limits, WhatCopiesLeaveOfThreadsThatGainNothingIsNotCalledChance) {
  const auto in_threads = [&](std::uint64_t threads) {
    std::vector<Stretch> stretches;
    for (std::uint64_t thread = 0; thread < threads; ++thread)
      stretches.push_back({.length = 8s, .stack = in_region("solve"), .thread = thread});
    return run_with({{stretches}}, {}, {threads == 1 ? "0" : "0-3"});
  };
  const std::vector<SideBySide> copies{{4, 8}};
  const Finding finding =
      compare::scaling_of({in_threads(4), in_threads(1)}, {}, copies).runs[0].findings.at(0);
  EXPECT_NEAR(finding.seconds, 6, 1e-6);
  EXPECT_THAT(finding.evidence, HasSubstr("a full host does not explain"));
}

TEST_F(Limits, AnOpenBlasThatTheJobUsesAlreadyKeepsItsThreads) {
  const auto variables_with = [&](const std::string& library) {
    return make_report(
               run_of_like(1, {wasting(3s, Waste::reference_matrices, in("dgemm_", "/opt/libblas.so.3"))},
                           {{property::tuned_blas, "/lib/libopenblas.so.0"},
                            {property::libraries, "ab " + library + '\n'}}))
        .findings.at(0)
        .fix.value()
        .environment;
  };
  EXPECT_TRUE(variables_with("/lib/libm.so.6").contains("OPENBLAS_NUM_THREADS"));
  EXPECT_FALSE(variables_with("/py/numpy.libs/libopenblas64_p.so").contains("OPENBLAS_NUM_THREADS"));
}

TEST_F(Limits, FilesThatWereCaughtInPassingShareTheBytesThatNoPositionShowed) {
  RankPlan plan{{{2s, {in_libc("write"), at("save", 3)}, Doing::system_call}}};
  plan.counts = {{field::io_bytes, 9'000'000}, {field::written_bytes, 9'000'000}, {field::io_calls, 9}};
  const std::string seen =
      "0 1000000 0 0 0 1 /run/log\n0 0 0 1 0 1 /run/0.5/U 2\n0 0 0 2 0 1 /run/1e-05/U 2\n0 0 0 1 0 1 "
      "/run/0.5/p\n";
  const auto file = [](const char* path, std::uint64_t count, double bytes) {
    return testing::AllOf(testing::Field(&FileShare::path, path), testing::Field(&FileShare::count, count),
                          testing::Field(&FileShare::written_bytes, bytes),
                          testing::Field(&FileShare::seconds, testing::DoubleNear(2 * bytes / 9e6, 1e-3)));
  };
  EXPECT_THAT(
      run_with({plan}, {{property::files, seen}}).files,
      testing::ElementsAre(file("/run/*/U 2", 2, 6e6), file("/run/0.5/p", 1, 2e6), file("/run/log", 1, 1e6)));
}

}  // namespace
}  // namespace mpiwhy::test
