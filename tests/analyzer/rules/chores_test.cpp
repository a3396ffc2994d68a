#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

using Chores = Code;

Stretch work(Time length) { return {length, {at("solve", 7)}}; }

TEST_F(Chores, AllocationOnAllRanksIsLostComputing) {
  const RankPlan plan{{work(1s), {3s, {in_libc("malloc"), at("collect", 9)}}}};
  const Finding finding = findings_with({plan, plan}).at(0);
  EXPECT_EQ(first_of({finding}), "compute/allocation");
  EXPECT_NEAR(finding.seconds, 3, 1e-6);
  EXPECT_THAT(finding.advice, HasSubstr("collect (app.c:9)"));
}

TEST_F(Chores, PicklingOnOneRankIsImbalance) {
  const Stack pickling{
      in_libc("memcpy"), in("dumps", "/bin/python3"), {"share", "/home/job.py", 4, "[Python]"}};
  const std::vector<Finding> findings = findings_with({{{work(1s), {4s, pickling}}}, {{work(1s)}}});
  EXPECT_EQ(first_of(findings), "imbalance/pickling");
  EXPECT_NEAR(findings[0].seconds, 2, 1e-6);
}

TEST_F(Chores, AFileMustBeFlushedAgainAndAgain) {
  const auto flushed = [&](int times) {
    RankPlan plan;
    for (int i = 0; i < times; ++i)
      plan.stretches.insert(plan.stretches.end(),
                            {work(1000ms / times),
                             {2000ms / times,
                              {in_kernel("fsync", "/data/log"), in_libc("fsync"), at("log", 3)},
                              Doing::asleep_on_file}});
    return findings_with({plan});
  };
  EXPECT_EQ(first_of(flushed(10)), "blocked/flushes");
  EXPECT_NEAR(flushed(10)[0].seconds, 2, 1e-6);
  EXPECT_EQ(first_of(flushed(1)), "blocked/file_io");
}

TEST_F(Chores, CodeThatOnlyOneRankRunsIsASerialStageButMoreOfTheSameIsNot) {
  const RankPlan other{{work(1s)}};
  const mpiwhy::Run run = run_with({{{work(1s), {4s, {at("read_mesh", 3)}}}}, other, other, other});
  EXPECT_EQ(evidence_of<evidence::SerialStage>(run).alone, 4s);
  EXPECT_NEAR(explanation_of(run).seconds, 3, 1e-6);
  EXPECT_EQ(explanation_of(run_with({{{work(5s)}}, other, other, other})).reason, Reason::work);
}

TEST_F(Chores, PlacesOfOneSampleEachAreNoSerialStage) {
  const auto scattered = [](const std::string& name, int places) {
    RankPlan plan{{work(1s)}};
    for (int i = 0; i < places; ++i) plan.stretches.push_back({10ms, {at(name + std::to_string(i), 3)}});
    return plan;
  };
  EXPECT_EQ(explanation_of(run_with({scattered("a", 100), scattered("b", 10)})).reason, Reason::work);
}

}  // namespace
}  // namespace mpiwhy::test
