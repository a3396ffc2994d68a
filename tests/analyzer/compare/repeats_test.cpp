#include "analyzer/model/repeats.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

namespace mpiwhy::test {
namespace {

using Noise = std::function<double(std::mt19937&)>;

double share_called_real(const Noise& noise, std::size_t of_a, std::size_t of_b, double factor = 1) {
  constexpr int comparisons = 2000;
  std::mt19937 chance(1);
  int real = 0;
  for (int i = 0; i < comparisons; ++i) {
    RepeatTimes times;
    while (times.a.size() < of_a) times.a.push_back(10 + noise(chance));
    while (times.b.size() < of_b) times.b.push_back(factor * (10 + noise(chance)));
    real += times.is_real() == true ? 1 : 0;
  }
  return static_cast<double>(real) / comparisons;
}

double normal(std::mt19937& chance) { return std::normal_distribution(0.0, 0.2)(chance); }

TEST(Repeats, AtMostOneInTwentyComparisonsOfEqualRunsIsReal) {
  const auto sometimes = [](double share, double seconds) -> Noise {
    return [=](auto& chance) {
      return normal(chance) / 20 + (std::bernoulli_distribution(share)(chance) ? seconds : 0);
    };
  };
  const Noise skewed = [](auto& chance) { return std::exponential_distribution(1.0)(chance); };
  for (const Noise& noise : {Noise(normal), skewed, sometimes(0.5, 1), sometimes(0.1, 10)}) {
    for (const auto& [a, b] : {std::pair(1, 2), {2, 2}, {3, 3}, {3, 6}, {4, 4}, {10, 10}})
      EXPECT_LE(share_called_real(noise, a, b), 0.05) << a << " against " << b;
  }
}

TEST(Repeats, ThreeOfEachShowAChangeOfFiveTimesTheNoise) {
  EXPECT_GT(share_called_real(normal, 3, 3, 1.1), 0.9);
}

TEST(Repeats, TooFewTellNothing) {
  EXPECT_EQ((RepeatTimes{{1, 1.01}, {2, 2.01, 2.02}}.is_real()), std::nullopt);
}

// With logarithms of -1, 0 and 1 around each mean, the standard error is sqrt(2/3). The tables give 3.747 for
// four degrees of freedom.
TEST(Repeats, TheLineIsStudents) {
  const auto apart_by = [](double t) {
    const double shift = t * std::sqrt(2.0 / 3);
    return RepeatTimes{{std::exp(-1), 1, std::exp(1)},
                       {std::exp(shift - 1), std::exp(shift), std::exp(shift + 1)}};
  };
  EXPECT_EQ(apart_by(3.74).is_real(), false);
  EXPECT_EQ(apart_by(3.75).is_real(), true);
}

}  // namespace
}  // namespace mpiwhy::test
