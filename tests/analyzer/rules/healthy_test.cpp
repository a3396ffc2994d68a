#include <random>

#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class Healthy : public TraceTest {
 protected:
  // In each step the recorder's loop takes `probe_ns` on the rank's core.
  Report steps(const std::function<Time(Rank)>& work, std::array<std::uint64_t, 2> probe_ns) {
    constexpr int count = 40;
    std::vector<std::array<Time, 2>> lengths(count);
    for (auto& step : lengths) step = {work(0), work(1)};
    Trace trace = new_trace({0, 0});
    for (Rank rank = 0; rank < 2; ++rank) {
      auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      Time now{};
      for (const auto& step : lengths) {
        synthetic::Sample sample = sample_of(now + step[rank]);
        sample.values[formats::archive::probe_ns] = probe_ns[rank];
        thread.sample(now + step[rank], sample)
            .call("MPI_Barrier", now + step[rank], now + std::ranges::max(step), {Collective{}});
        now += std::ranges::max(step);
      }
      thread.finalize(now, now);
    }
    return report_of(trace);
  }
};

TEST_F(Healthy, ARankOnASlowerCoreHasNoMoreWork) {
  const auto third_longer = [](Rank rank) { return rank == 0 ? 30ms : 40ms; };
  const Report slow_core = steps(third_longer, {600, 800});
  EXPECT_EQ(first_of(slow_core.findings), "none");
  EXPECT_THAT(slow_core.verdict, HasSubstr("the speed of their cores"));
  EXPECT_EQ(first_of(steps(third_longer, {600, 600}).findings), "imbalance/work");
}

TEST_F(Healthy, AMuchSlowerCoreIsToldButNotCalledWork) {
  EXPECT_EQ(first_of(steps([](Rank rank) { return rank == 0 ? 10ms : 30ms; }, {600, 1800}).findings),
            "imbalance/null");
}

TEST_F(Healthy, WorkThatVariesAtRandomIsSeldomCalledUneven) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c)
  int called_so = 0;
  for (int run = 0; run < 40; ++run) {
    const Report report = steps([&](Rank) { return Time(random() % 40'000'000); }, {600, 600});
    called_so += static_cast<int>(std::ranges::count(report.findings, Reason::work, &Finding::reason));
  }
  EXPECT_LE(called_so, 2);
}

TEST_F(Healthy, AStartOfUnderASecondIsAFigureButNoFinding) {
  for (const Time init : {900ms, 1100ms}) {
    Trace trace = new_trace({0});
    trace.thread(0).init(0s, init).finalize(init + 100ms, init + 500ms);
    const Report report = report_of(trace);
    EXPECT_NEAR(cause_of(report.run, Cause::startup), seconds(init), 1e-9);
    EXPECT_EQ(report.findings.size(), init < 1s ? 0 : 1);
  }
}

}  // namespace
}  // namespace mpiwhy::test
