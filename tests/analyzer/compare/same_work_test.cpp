#include "analyzer/compare/same_work.hpp"

#include "analyzer/compare/scaling.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

// Each rank computes, and then calls the function.
struct Calls {
  std::string caller;
  int count = 1;
  Time work = 10ms;
  std::string function = "MPI_Allreduce";
  std::uint64_t bytes = 8;
};
using Program = std::vector<Calls>;

Program repeated(int steps, const Program& step) {
  Program program;
  for (int i = 0; i < steps; ++i) program.insert(program.end(), step.begin(), step.end());
  return program;
}

class SameWork : public TraceTest {
 protected:
  mpiwhy::Run run_on(Rank ranks, const Program& program) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks));
    for (Rank rank = 0; rank < ranks; ++rank) {
      auto& thread = trace.thread(rank).init(0s, 0s);
      Time now{};
      for (const Calls& calls : program) {
        std::vector<synthetic::Record> records{synthetic::CalledFrom{calls.caller, "app.c", 1}};
        if (calls.function == "MPI_Allreduce")
          records.emplace_back(Collective{OTF2_COLLECTIVE_OP_ALLREDUCE, calls.bytes, calls.bytes});
        if (calls.function == "MPI_Send") records.emplace_back(Send{(rank + 1) % ranks, calls.bytes});
        for (int i = 0; i < calls.count; ++i, now += calls.work)
          thread.call(calls.function, now + calls.work, now + calls.work, records);
      }
      thread.finalize(now, now);
    }
    return run_of(trace);
  }

  // The answer must not depend on the order.
  static bool agree(const mpiwhy::Run& a, const mpiwhy::Run& b, const compare::WorkRules& rules = {}) {
    const bool same = !compare::difference_in_steps(a, b, rules);
    EXPECT_EQ(!compare::difference_in_steps(b, a, rules), same);
    return same;
  }
};

TEST_F(SameWork, FewerStepsAreOtherWorkOnAnyNumberOfRanks) {
  const auto whole = run_on(2, {{"step", 100}});
  for (const Rank ranks : {1, 2, 4}) {
    for (const int steps : {1, 50, 75, 200})
      EXPECT_FALSE(agree(whole, run_on(ranks, {{"step", steps}}))) << steps;
    for (const int steps : {98, 100}) EXPECT_TRUE(agree(whole, run_on(ranks, {{"step", steps}}))) << steps;
  }
  EXPECT_FALSE(agree(whole, run_on(4, {{"step", 90}})));
  EXPECT_TRUE(agree(whole, run_on(2, {{"step", 50}}), {.assumed_same = true}));
}

TEST_F(SameWork, ASolverMayNeedMoreIterationsForAsManySteps) {
  const auto solving = [&](int steps, int iterations) {
    return run_on(2, repeated(steps, {{"solve", iterations}, {"step"}}));
  };
  EXPECT_TRUE(agree(solving(5, 20), solving(5, 30)));
  EXPECT_FALSE(agree(solving(5, 20), solving(4, 20)));
}

TEST_F(SameWork, AnEqualSetUpDoesNotVouchForTheLoopAfterIt) {
  const auto with_loop_of = [&](int steps) {
    return run_on(2, {{"timer", 2}, {"read", 700}, {"step", steps}, {"timer"}});
  };
  EXPECT_FALSE(agree(with_loop_of(300), with_loop_of(30)));
  EXPECT_FALSE(agree(with_loop_of(300), with_loop_of(0)));
}

TEST_F(SameWork, OneRankMayDoWithoutCallsButNotWithoutComputing) {
  const auto parallel = run_on(2, {{"step", 100}});
  EXPECT_TRUE(agree(parallel, run_on(1, {{"end", 1, 2s, "MPI_Wtime"}})));
  EXPECT_FALSE(agree(parallel, run_on(1, {{"end", 1, 10ms, "MPI_Wtime"}})));
}

TEST_F(SameWork, MoreRanksMayShareOutTasksOrHaveMorePartners) {
  const auto sending = [&](Rank ranks, int each, Time work) {
    return run_on(ranks, {{"send", each, work, "MPI_Send"}});
  };
  const auto base = sending(2, 100, 12ms);
  EXPECT_TRUE(agree(base, sending(4, 50, 12ms)));
  EXPECT_TRUE(agree(base, sending(4, 300, 2ms)));
  EXPECT_FALSE(agree(base, sending(4, 50, 6ms)));
  EXPECT_FALSE(agree(base, sending(4, 10, 12ms)));
  EXPECT_FALSE(agree(base, sending(2, 50, 12ms)));
}

TEST_F(SameWork, MoreRanksMayNeedSomeMoreIterationsOrTakeTurns) {
  const auto base = run_on(1, {{"solve", 100, 16ms}});
  EXPECT_TRUE(agree(base, run_on(4, {{"solve", 112, 4ms}})));
  EXPECT_TRUE(agree(base, run_on(4, {{"solve", 400, 1ms}})));
  EXPECT_FALSE(agree(base, run_on(4, {{"solve", 400, 4ms}})));
}

TEST_F(SameWork, WithoutStepsFarLessComputingIsOtherWork) {
  const auto whole = run_on(1, {{"end", 1, 8s}});
  EXPECT_FALSE(compare::difference_in_work(whole, run_on(4, {{"end", 1, 1500ms}}), {}));
  for (const Rank ranks : {1, 4})
    EXPECT_TRUE(compare::difference_in_work(whole, run_on(ranks, {{"end", 1, 100ms}}), {}));
  EXPECT_FALSE(compare::difference_in_work(run_on(1, {{"step", 8, 1s}}), run_on(4, {{"step", 8, 50ms}}), {}));
}

TEST_F(SameWork, PollsAndQueriesAreNoWork) {
  EXPECT_TRUE(agree(run_on(2, {{"wait", 100, 10ms, "MPI_Iprobe"}, {"wait", 100, 10ms, "MPI_Wtime"}}),
                    run_on(2, {{"wait", 10, 10ms, "MPI_Iprobe"}, {"wait", 10, 10ms, "MPI_Wtime"}})));
}

TEST_F(SameWork, AnotherBuildIsComparedByItsFunctions) {
  const auto before = run_on(2, {{"app+0x10", 100}});
  EXPECT_TRUE(agree(before, run_on(2, {{"app+0x20", 100}})));
  EXPECT_FALSE(agree(before, run_on(2, {{"app+0x20", 50}})));
}

TEST_F(SameWork, ASmallerProblemShowsInTheBytesOfARepeat) {
  const auto sending = [&](std::uint64_t bytes) {
    return run_on(2, {{"step", 100, 10ms, "MPI_Allreduce", bytes}});
  };
  EXPECT_THAT(compare::difference_in_work(sending(1000), sending(500), {}).value_or(""),
              HasSubstr("sent 200 kB"));
}

TEST_F(SameWork, NeitherManyEmptyRunsNorOneOddRunSetTheStandard) {
  const auto counted = [&](const std::vector<std::pair<Rank, int>>& runs) {
    std::vector<mpiwhy::Run> made;
    made.reserve(runs.size());
    for (const auto& [ranks, steps] : runs)
      made.push_back(run_on(ranks, {{"step", steps, Time(12ms) / ranks}}));
    std::vector<bool> same;
    std::ranges::transform(compare::scaling_of(made, {}).runs, std::back_inserter(same),
                           &compare::ScaledRun::same_work);
    return same;
  };
  EXPECT_THAT(counted({{1, 100}, {2, 1}, {3, 1}, {4, 1}}), testing::ElementsAre(true, false, false, false));
  EXPECT_THAT(counted({{1, 200}, {2, 100}, {3, 100}, {4, 100}}),
              testing::ElementsAre(false, true, true, true));
}

}  // namespace
}  // namespace mpiwhy::test
