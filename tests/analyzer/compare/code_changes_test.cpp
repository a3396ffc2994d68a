#include "analyzer/compare/diff.hpp"
#include "analyzer/compare/scaling.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

TEST_F(Code, ScalingCountsCoresWhetherRanksOrThreadsUseThem) {
  const RankPlan half{{{4s, in_region("solve")}}};
  const RankPlan threaded{{{4s, in_region("solve")}, {4s, in_region("solve"), Doing::running, 1}}};
  const auto scaling = compare::scaling_of(
      {run_with({{{{8s, in_region("solve")}}}}), run_with({half, half}), run_with({threaded}, {}, {"0-1"})},
      {});
  EXPECT_EQ(scaling.runs[2].layout, "1x1x2");
  for (const std::size_t run : {1, 2}) {
    EXPECT_DOUBLE_EQ(scaling.runs[run].efficiency, 1);
    EXPECT_EQ(first_of(scaling.runs[run].findings), "none");
  }
}

TEST_F(Code, ScalingNamesTheFunctionThatDoesNotShrink) {
  const RankPlan half{{{4s, {in("forces")}}, {2s, {in("set_up")}}}};
  const auto scaling = compare::scaling_of(
      {run_with({{{{8s, {in("forces")}}, {2s, {in("set_up")}}}}}), run_with({half, half})}, {});
  EXPECT_EQ(first_of(scaling.runs[1].findings), "compute/slower_code");
  EXPECT_THAT(scaling.runs[1].findings.at(0).code, testing::ElementsAre(function("set_up", 1)));
}

TEST_F(Code, DiffNamesTheFunctionAndTheLibraryThatChanged) {
  const auto run_on = [&](const std::string& id, const std::string& blas, Time length) {
    return run_with({{{{5s, {in("solve")}}, {length, {in("zgemm_", blas), in("solve")}}}}},
                    {{property::libraries, "01 /bin/app\n" + id + ' ' + blas + '\n'}});
  };
  const auto diff =
      compare::diff_of({run_on("aa", "/fast/libblas.so.3", 1s)}, {run_on("bb", "/slow/libblas.so.3", 4s)});
  EXPECT_EQ(first_of(diff.findings), "compute/slower_code");
  EXPECT_THAT(diff.findings.at(0).code, testing::ElementsAre(function("zgemm_", 3)));
  EXPECT_THAT(diff.findings.at(0).advice, HasSubstr("/slow/libblas.so.3"));
  EXPECT_THAT(diff.differences,
              testing::ElementsAre(testing::FieldsAre("loaded_library", "libblas.so.3", "/fast/libblas.so.3",
                                                      "/slow/libblas.so.3")));
}

TEST_F(Code, DiffLeavesOutAnIdleLibraryThatCameWithAPartOfMpi) {
  const auto run_on = [&](const std::string& more) {
    return run_with({{{{5s, {in("solve")}}}}}, {{property::libraries, "01 /bin/app\n" + more}});
  };
  const auto differences_with = [&](const std::string& more) {
    return compare::diff_of({run_on("")}, {run_on(more)}).differences.size();
  };
  EXPECT_EQ(differences_with("02 /lib/libuuid.so.1\n"), 1);
  EXPECT_EQ(differences_with("02 /lib/libuuid.so.1\n03 /lib/mca_mtl_psm.so\n"), 0);
}

TEST_F(Code, AllFunctionsSlowingAlikeOnOtherCpusIsNotSlowerCode) {
  const auto run_on = [&](const std::string& model, Time length) {
    return run_with({{{{length, {in("forces")}}, {length, {in("lists")}}}}}, {{property::cpu_model, model}});
  };
  EXPECT_THAT(first_of(compare::diff_of({run_on("new", 2s)}, {run_on("old", 3s)}).findings),
              Not(HasSubstr("slower_code")));
}

TEST_F(Code, TheLaunchersTimeDecidesWhichRunIsSlower) {
  const auto launched = [&](Time launch, Time length) {
    return run_with({{{{length, {in("solve")}}}}}, {{property::launch_ns, std::to_string(launch.count())}});
  };
  const auto diff = compare::diff_of({launched(100ms, 2100ms)}, {launched(1600ms, 2s)});
  EXPECT_DOUBLE_EQ(diff.delta, 1.4);
  EXPECT_EQ(first_of(diff.findings), "startup/launcher");
  EXPECT_DOUBLE_EQ(diff.findings.at(0).seconds, 1.5);
  EXPECT_EQ(first_of(make_report(diff.a).findings), "none");
  EXPECT_EQ(first_of(make_report(diff.b).findings), "startup/launcher");
}

// Of 4 s more, the slower cores take a tenth of every function: 0.5 s of the first, and 0.5 s of the second.
TEST_F(Code, SlowerCodeIsOnlyWhatAFunctionGrewBeyondTheRest) {
  const auto run = [&](Time lists, Time forces) {
    return run_with({{{{lists, {in("lists")}}, {forces, {in("forces")}}}}});
  };
  const Finding finding = compare::diff_of({run(5s, 5s)}, {run(8500ms, 5500ms)}).findings.at(0);
  ASSERT_EQ(finding.parts.size(), 2);
  EXPECT_EQ(finding.reason(), Reason::slower_code);
  EXPECT_NEAR(finding.parts[0].seconds, 3, 1e-6);
  EXPECT_EQ(finding.parts[1].reason, std::nullopt);
}

TEST_F(Code, CoresThatBothRunsLeaveUnusedExplainNoChange) {
  const Properties topology = {{property::hyper_threads, "0,4;1,5;2,6;3,7"}};
  const auto rank = [](Time lists) { return RankPlan{{{lists, {in("lists")}}, {2s, {in("forces")}}}}; };
  const auto idle =
      compare::diff_of({run_with({rank(2s)}, {}, {"0-3"})}, {run_with({rank(6s)}, {}, {"0-3"})});
  const auto shared = compare::diff_of({run_with({rank(2s), rank(2s)}, topology, {"0", "4"})},
                                       {run_with({rank(6s), rank(6s)}, topology, {"0", "4"})});
  for (const compare::Diff* diff : {&idle, &shared})
    EXPECT_THAT(diff->findings.at(0).parts,
                testing::ElementsAre(testing::Field(&Part::reason, Reason::slower_code)));
}

TEST_F(Code, AllFunctionsSlowingAlikeIsSlowerCodeOnlyIfTheProgramChanged) {
  const auto run = [&](Time length, const std::string& build) {
    return run_with({{{{length, {in("lists")}}, {length, {in("forces")}}}}},
                    {{property::libraries, build + " /bin/app\n"}});
  };
  EXPECT_EQ(first_of(compare::diff_of({run(2s, "01")}, {run(3s, "01")}).findings), "compute/null");
  const Finding rebuilt = compare::diff_of({run(2s, "01")}, {run(3s, "02")}).findings.at(0);
  EXPECT_EQ(rebuilt.reason(), Reason::slower_code);
  EXPECT_THAT(rebuilt.advice, HasSubstr("/bin/app is another build"));
}

}  // namespace
}  // namespace mpiwhy::test
