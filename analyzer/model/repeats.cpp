#include "analyzer/model/repeats.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "formats/base/statistics.hpp"

namespace mpiwhy {
namespace {

// The test assumes normal noise. At this level, noise with outliers or two modes still passes under 1 in 20.
constexpr double significance_level = 0.02;

struct Moments {
  double count = 0, mean = 0, squares = 0;  // the last around the mean
};

// Of the logarithms, since noise grows with the time.
Moments moments_of(const std::vector<double>& times) {
  const auto logarithm = [&](double time) { return std::log(std::max(time, 1e-12)); };
  Moments moments{static_cast<double>(times.size())};
  for (const double time : times) moments.mean += logarithm(time) / moments.count;
  for (const double time : times) moments.squares += std::pow(logarithm(time) - moments.mean, 2);
  return moments;
}

}  // namespace

std::size_t RepeatTimes::middle_of(const std::vector<double>& times) {
  return std::ranges::find(times, quantile(times, 0.5)) - times.begin();
}

double RepeatTimes::spread() const {
  return std::max(std::ranges::max(a) - std::ranges::min(a), std::ranges::max(b) - std::ranges::min(b));
}

// Equal runs have equal variances, so the variance is pooled.
bool RepeatTimes::differ_significantly() const {
  if (a.size() < 2 || b.size() < 2 || a[middle_of(a)] == b[middle_of(b)]) return false;
  const Moments of_a = moments_of(a), of_b = moments_of(b);
  const double freedom = of_a.count + of_b.count - 2;
  const double error = std::sqrt((of_a.squares + of_b.squares) / freedom * (1 / of_a.count + 1 / of_b.count));
  // With long doubles, Boost's tables overflow under Valgrind before `main` begins.
  using Plain = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double critical =
      quantile(boost::math::students_t_distribution<double, Plain>(freedom), 1 - significance_level / 2);
  return std::abs(of_b.mean - of_a.mean) > critical * error;
}

std::optional<bool> RepeatTimes::is_real() const {
  if (std::min(a.size(), b.size()) < fewest_for_a_test) return std::nullopt;
  return differ_significantly();
}

bool RepeatTimes::hides_change() const {
  if (const auto real = is_real()) return !*real;
  return are_several() && std::abs(b[middle_of(b)] - a[middle_of(a)]) <= spread();
}

}  // namespace mpiwhy
