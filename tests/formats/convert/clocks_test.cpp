#include "formats/convert/clocks/clocks.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

namespace mpiwhy::formats::convert {
namespace {

constexpr double run_ns = 100e9;
constexpr double least_latency = 2000;

// Hosts pass messages along a chain. The clock of every other host is wrong by `error` of the true time.
class Cluster {
 public:
  Cluster(int hosts, std::function<double(double)> error, bool replies) : error_(std::move(error)) {
    std::mt19937 chance(1);
    std::vector<RankSummary> ranks(hosts);
    for (int host = 0; host < hosts; ++host) {
      const auto reading = [&](double time) {
        const auto shown = static_cast<std::int64_t>(ticks(host, time));
        return journal::ClockReading{ticks(host, time), shown, shown};
      };
      ranks[host].host = std::to_string(host);
      ranks[host].clock = {
          static_cast<std::uint64_t>(host), reading(0), reading(run_ns), ticks(host, 0), ticks(host, run_ns),
          ticks(host, 1e6 + 1e5 * host)};
    }
    for (std::uint64_t key = 0; key < 4000; ++key) {
      Message message{static_cast<int>(key % (hosts - 1)), 0,
                      2e6 + 0.99 * run_ns * static_cast<double>(key) / 4000};
      message.to = message.from + 1;
      if (replies && chance() % 2 == 0) std::swap(message.from, message.to);
      message.arrived = message.sent + least_latency + static_cast<double>(chance() % 100'000);
      ranks[message.from].marks.push_back({key, ticks(message.from, message.sent), false});
      ranks[message.to].marks.push_back({key, ticks(message.to, message.arrived), true});
      messages_.push_back(message);
    }
    for (RankSummary& rank : ranks) clocks_.add(rank);
    clocks_.align();
  }

  long backward_messages() const {
    return std::ranges::count_if(messages_, [&](const Message& message) {
      return in_archive(message.to, message.arrived) < in_archive(message.from, message.sent);
    });
  }
  double misalignment(int host, double time) const {
    return std::abs(in_archive(host, time) - in_archive(0, time));
  }

 private:
  struct Message {
    int from;
    int to;
    double sent;
    double arrived;
  };

  Ticks ticks(int host, double time) const {
    return static_cast<Ticks>(1e13 + time + host % 2 * error_(time));
  }
  // As an OTF2 reader does it.
  double in_archive(int host, double time) const {
    Curve curve;
    for (const auto [at, offset] : clocks_.offsets(host))
      curve.knots.push_back({static_cast<double>(at), static_cast<double>(offset)});
    const auto own = static_cast<double>(ticks(host, time));
    return curve.knots.empty() ? own : own + curve.at(own);
  }

  std::function<double(double)> error_;
  std::vector<Message> messages_;
  Clocks clocks_;
};

TEST(Clocks, AnOffsetAndASteadyDriftAreFoundToWithinTheLatency) {
  const Cluster cluster(
      4, [](double time) { return -1000e9 + 50e-6 * time; }, true);
  EXPECT_EQ(cluster.backward_messages(), 0);
  for (const double time : {0.0, run_ns / 2, run_ns})
    EXPECT_LT(cluster.misalignment(3, time), 2 * least_latency);
}

TEST(Clocks, ADriftThatChangesLeavesNoMessageRunningBackwards) {
  const Cluster cluster(
      3, [](double time) { return 2e6 * std::sin(time / 10e9); }, true);
  EXPECT_EQ(cluster.backward_messages(), 0);
  EXPECT_LT(cluster.misalignment(1, run_ns / 2), 100'000);
}

TEST(Clocks, WithMessagesOneWayAWrongWallClockIsReplacedByTheEndOfInit) {
  for (const double offset : {1000e9, -1000e9}) {
    const Cluster cluster(
        2, [&](double) { return offset; }, false);
    EXPECT_EQ(cluster.backward_messages(), 0);
    EXPECT_LT(cluster.misalignment(1, run_ns), 200'000);
  }
}

}  // namespace
}  // namespace mpiwhy::formats::convert
