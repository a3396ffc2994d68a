#include "analyzer/compare/diff.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/compare/timed_scaling.hpp"
#include "analyzer/views/render.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class Comparing : public TraceTest {
 protected:
  mpiwhy::Run even_run(std::uint32_t hosts, std::uint32_t per_host, Time length) {
    std::vector<std::uint32_t> placement(hosts * per_host);
    for (Rank rank = 0; rank < placement.size(); ++rank) placement[rank] = rank / per_host;
    Trace trace = new_trace(placement);
    write_one_step(trace, std::vector(placement.size(), length));
    return run_of(trace);
  }

  template <typename Result>
  static std::string text_of(const Result& result) {
    return views::to_text(compare::answer_for(result).document(), {.width = 200});
  }
};

TEST_F(Comparing, ScalingSplitsTheLossAgainstTheSmallestRun) {
  const auto scaling = compare::scaling_of({even_run(1, 4, 3s), even_run(1, 1, 8s)}, {});
  EXPECT_EQ(scaling.base, 1);
  EXPECT_EQ(scaling.fastest, 0);
  EXPECT_DOUBLE_EQ(scaling.runs[0].loss, 1);
  EXPECT_DOUBLE_EQ(scaling.runs[0].speedup, 8.0 / 3);
  EXPECT_EQ(scaling.runs[0].causes[Cause::compute], 1);
}

TEST_F(Comparing, ScalingTellsFullHostsFromReplicatedWorkOnlyWithARunThatSettlesIt) {
  const auto first_finding = [&](std::optional<Time> spread_out) {
    std::vector runs{even_run(1, 4, 4s), even_run(1, 1, 8s)};
    if (spread_out) runs.push_back(even_run(4, 1, *spread_out));
    return compare::scaling_of(runs, {}).runs[0].findings.at(0);
  };
  EXPECT_EQ(first_finding(2s).reason(), Reason::node_contention);
  EXPECT_EQ(first_finding(4s).reason(), Reason::replicated_work);
  EXPECT_EQ(first_finding(std::nullopt).reason(), std::nullopt);
  EXPECT_THAT(first_finding(std::nullopt).advice, HasSubstr("4 ranks on 4 hosts"));
}

// 1x4 loses 4 s. Spread over four hosts, the same ranks lose 2.5 s.
TEST_F(Comparing, FullHostsAndReplicatedWorkEachGetWhatTheRunsShow) {
  const auto parts = compare::scaling_of({even_run(1, 4, 6s), even_run(1, 1, 8s), even_run(4, 1, 4500ms)}, {})
                         .runs[0]
                         .findings.at(0)
                         .parts;
  EXPECT_THAT(parts,
              testing::ElementsAre(
                  testing::FieldsAre(Reason::replicated_work, 2.5, Basis::modelled, testing::SizeIs(4)),
                  testing::FieldsAre(Reason::node_contention, 1.5, Basis::measured, testing::SizeIs(4))));
}

// At 2x2 the hosts are still fuller than the base's, and filling them matters.
TEST_F(Comparing, WhatAHalfFullHostLosesHasNoReason) {
  const auto parts = compare::scaling_of({even_run(1, 4, 6s), even_run(1, 1, 8s), even_run(2, 2, 4500ms)}, {})
                         .runs[0]
                         .findings.at(0)
                         .parts;
  EXPECT_THAT(parts, testing::ElementsAre(testing::Field(&Part::reason, std::nullopt),
                                          testing::Field(&Part::reason, Reason::node_contention)));
}

TEST_F(Comparing, DiffAndScalingAgreeOnFullHosts) {
  const Finding finding = compare::diff_of({even_run(4, 1, 2s)}, {even_run(1, 4, 3500ms)}).findings.at(0);
  const auto scaling =
      compare::scaling_of({even_run(1, 4, 3500ms), even_run(1, 1, 8s), even_run(4, 1, 2s)}, {});
  for (const Finding& one : {finding, scaling.runs[0].findings.at(0)}) {
    EXPECT_EQ(one.reason(), Reason::node_contention);
    EXPECT_DOUBLE_EQ(one.seconds, 1.5);
  }
  EXPECT_EQ(finding.advice, scaling.runs[0].findings.at(0).advice);
}

TEST_F(Comparing, ALossInsideTheSpreadIsNoFinding) {
  const auto scaling =
      compare::scaling_of({even_run(1, 1, 8s), even_run(1, 2, 4200ms), even_run(1, 2, 3800ms)}, {});
  EXPECT_GT(scaling.runs[1].loss, 0);
  EXPECT_EQ(first_of(scaling.runs[1].findings), "none");
}

TEST_F(Comparing, ALossOfUnderOnePercentIsNoFinding) {
  EXPECT_EQ(first_of(compare::scaling_of({even_run(1, 1, 8s), even_run(1, 2, 4020ms)}, {}).runs[1].findings),
            "none");
}

TEST_F(Comparing, ACauseThatExceedsTheDifferenceSaysWhatMakesUpForIt) {
  Trace trace = new_trace({0, 0});
  write_one_step(trace, {1s, 5s});
  const mpiwhy::Run uneven = run_of(trace);
  const auto scaling = compare::scaling_of({even_run(1, 1, 8s), uneven}, {});
  EXPECT_THAT(scaling.verdict, HasSubstr("1.00 s: all of that goes to"));
  const auto diff = compare::diff_of({even_run(1, 2, 4s)}, {uneven});
  for (const Finding& finding : {scaling.runs[1].findings.at(0), diff.findings.at(0)})
    EXPECT_DOUBLE_EQ(finding.seconds, 2);
  for (const std::string& text : {text_of(scaling), text_of(diff)}) {
    EXPECT_THAT(text, HasSubstr("2.00 s, 100%"));
    EXPECT_THAT(text, HasSubstr("make up for 1.00 s of that: above all \"Compute\""));
  }
}

TEST_F(Comparing, AComparisonAddsNothingToAFindingsOwnLines) {
  Trace trace = new_trace({0, 0});
  write_one_step(trace, {2s, 10s});
  const Report report = report_of(trace);
  const auto diff = compare::diff_of({report.run}, {even_run(1, 2, 6s)});
  const auto scaling = compare::scaling_of({even_run(1, 1, 12s), report.run}, {});
  EXPECT_EQ(diff.findings.at(0).evidence, report.findings.at(0).evidence);
  EXPECT_EQ(scaling.runs[1].findings.at(0).evidence, report.findings.at(0).evidence);
  EXPECT_THAT(text_of(diff), HasSubstr("Findings in A, the slower run"));
  EXPECT_THAT(text_of(diff), HasSubstr("Imbalance  4.00 s in A, 0 s in B"));
}

TEST_F(Comparing, TheBaseDoesNotBeatItself) {
  EXPECT_THAT(text_of(compare::scaling_of({even_run(1, 1, 8s), even_run(1, 1, 10s), even_run(1, 2, 6s)}, {})),
              testing::ContainsRegex("1.00 +100% +0 s +2.00 s +\\(base\\)"));
}

TEST_F(Comparing, AChangeOfMoreThanTheWholeIsAFactor) {
  EXPECT_THAT(compare::diff_of({even_run(1, 2, 2s)}, {even_run(1, 2, 7s)}).verdict,
              HasSubstr("3.5 times as long as A"));
}

TEST_F(Comparing, ScalingRefersToAnotherRunOnlyForAReasonThatBothAreKnownToHave) {
  EXPECT_THAT(text_of(compare::scaling_of({even_run(1, 1, 8s), even_run(2, 1, 6s), even_run(4, 1, 5s)}, {})),
              HasSubstr("As in 4x1 above, the reason is work that does not divide."));
  // Fuller hosts leave the reason open in both.
  EXPECT_THAT(text_of(compare::scaling_of({even_run(1, 1, 8s), even_run(1, 2, 6s), even_run(1, 4, 5s)}, {})),
              testing::Not(HasSubstr("above, the reason")));
}

TEST_F(Comparing, DifferencesAreNamedInWordsAndKeepTheirNamesInJson) {
  const auto run_with = [&](const char* transport, Time length) {
    Trace trace = new_trace({0, 0});
    trace.set_property(property::transport, transport);
    write_one_step(trace, {length, length});
    return run_of(trace);
  };
  auto diff = compare::diff_of({run_with("shared_memory", 2s)}, {run_with("shared_memory,tcp_local", 3s)});
  EXPECT_EQ(diff.differences.at(0).b, "shared_memory,tcp_local");
  diff.differences.push_back({"loaded_library", "libblas.so", std::nullopt, "/lib/libblas.so"});
  const std::string text = text_of(diff);
  EXPECT_THAT(text, HasSubstr("shared memory, TCP within a host"));
  EXPECT_THAT(text, testing::ContainsRegex("Loaded library +libblas.so +not loaded"));
}

TEST_F(Comparing, TracesAndATableOfTheirTimesScaleAlike) {
  const std::vector<std::pair<std::uint32_t, Time>> times = {{1, 8s}, {1, 10s}, {2, 6s}, {4, 5s}};
  std::vector<mpiwhy::Run> runs;
  compare::Timings table;
  for (const auto& [ranks, time] : times) {
    runs.push_back(even_run(1, ranks, time));
    table.rows.push_back({{ranks, 1, {}, ranks}, seconds(time)});
  }
  const auto traced = compare::scaling_of(runs, {});
  const auto timed = compare::scaling_of(table, false);
  for (const compare::Timed& two : std::vector<compare::Timed>{traced.runs[2], timed.runs[1]}) {
    EXPECT_DOUBLE_EQ(two.speedup, 9.0 / 6);
    EXPECT_DOUBLE_EQ(two.loss, 1.5);
  }
  EXPECT_EQ(traced.runs[2].causes[Cause::compute], 1.5);
}

TEST_F(Comparing, TheEconomicalLayoutWastesAFifthAtMost) {
  const auto scaling =
      compare::scaling_of({even_run(1, 1, 3600s), even_run(1, 2, 2000s), even_run(1, 4, 1800s)}, {});
  EXPECT_DOUBLE_EQ(scaling.runs[2].core_hours(), 2);
  EXPECT_EQ(scaling.recommended, 2);
  EXPECT_EQ(scaling.economical, 1);
}

TEST_F(Comparing, ExtrapolationFindsAmdahlsLawAndRefusesTwoSizes) {
  const auto run_on = [&](std::uint32_t hosts) { return even_run(hosts, 2, 1000ms + 64000ms / (2 * hosts)); };
  const std::array<std::uint32_t, 1> target{64};
  auto scaling = compare::scaling_of({run_on(1), run_on(2), run_on(4), run_on(8)}, {});
  ASSERT_EQ(compare::extrapolate(scaling, target), std::nullopt);
  const compare::Extrapolated& point = scaling.extrapolation.points.at(0);
  EXPECT_NEAR(point.wall, 2, 1e-6);
  EXPECT_LT(point.low, 2);
  EXPECT_GT(point.high, 2);
  EXPECT_EQ(scaling.extrapolation.limit, Cause::compute);
  scaling = compare::scaling_of({run_on(1), run_on(2), run_on(2)}, {});
  EXPECT_THAT(compare::extrapolate(scaling, target).value_or(""), HasSubstr("too few"));
}

TEST_F(Comparing, AChangeIsRealOnlyIfEnoughRepeatsShowIt) {
  const auto runs = [&](const std::vector<Time>& lengths) {
    std::vector<mpiwhy::Run> made;
    std::ranges::transform(lengths, std::back_inserter(made), [&](Time one) { return even_run(1, 1, one); });
    return made;
  };
  const auto a = runs({10s, 12s, 11s});
  const auto hidden = compare::diff_of(a, runs({12s, 13s, 11s}));
  EXPECT_EQ(hidden.repeats.is_real(), false);
  EXPECT_EQ(first_of(hidden.findings), "none");
  EXPECT_THAT(compare::diff_of(a, runs({15s})).verdict, HasSubstr("It takes 3 runs of each"));
  const auto real = compare::diff_of(a, runs({15s, 16s, 17s}));
  EXPECT_DOUBLE_EQ(real.delta, 5);
  EXPECT_THAT(real.verdict, HasSubstr("That is real"));
}

TEST_F(Comparing, ALayoutThatWinsOnlyWithinTheNoiseIsNotRecommended) {
  const auto scaling = compare::scaling_of({even_run(1, 1, 8s), even_run(1, 1, 10s), even_run(1, 1, 12s),
                                            even_run(1, 2, 7s), even_run(1, 2, 9s), even_run(1, 2, 12s)},
                                           {});
  EXPECT_EQ(scaling.recommended, 1);
  EXPECT_THAT(scaling.verdict, HasSubstr("noise"));
}

TEST_F(Comparing, TheHeadlineSaysTheChangeThatMatters) {
  EXPECT_THAT(compare::diff_of({even_run(1, 2, 2s)}, {even_run(2, 1, 3s)}).verdict,
              HasSubstr("1 host to 2."));
}

TEST_F(Comparing, AKilledJobIsNotAFastOne) {
  Trace trace = new_trace({0, 0, 0, 0});
  trace.set_property(property::ending, "killed");
  write_one_step(trace, {1s, 1s, 1s, 1s});
  const mpiwhy::Run killed = run_of(trace);
  const auto scaling = compare::scaling_of({even_run(1, 1, 8s), even_run(1, 2, 4s), killed}, {});
  EXPECT_EQ(scaling.fastest, 1);
  EXPECT_EQ(scaling.recommended, 1);
  EXPECT_THAT(compare::diff_of({even_run(1, 4, 2s)}, {killed}).verdict, HasSubstr("B did not finish"));
}

TEST_F(Comparing, DiffGivesTheMeasuredCauseAndASettingOnlyAsALead) {
  const auto run_with = [&](const std::string& pin, Time length) {
    Trace trace = new_trace({0});
    trace.set_property(std::string(property::setting_prefix) + "I_MPI_PIN", pin);
    write_one_step(trace, {length}, [](Rank, Time) { return sample_of(2s, 0s, 1, 1 << 20); });
    return run_of(trace);
  };
  const auto diff = compare::diff_of({run_with("on", 2s)}, {run_with("off", 3s)});
  EXPECT_DOUBLE_EQ(diff.change, 0.5);
  EXPECT_EQ(first_of(diff.findings), "blocked/file_io");
  EXPECT_THAT(diff.verdict, testing::Not(HasSubstr("I_MPI_PIN")));
  EXPECT_EQ(diff.differences.at(0).name, "I_MPI_PIN");
  EXPECT_FALSE(diff.identical);
  EXPECT_TRUE(compare::diff_of({diff.a}, {diff.a}).identical);
}

}  // namespace
}  // namespace mpiwhy::test
