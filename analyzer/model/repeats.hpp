#pragma once

// Repeats on the two sides of a comparison, and whether their difference is more than noise.

#include <optional>
#include <vector>

namespace mpiwhy {

struct RepeatTimes {
  // Noise often has two modes, and two runs a side fall into opposite ones in 1 of 8 comparisons.
  static constexpr std::size_t fewest_for_a_test = 3;

  std::vector<double> a, b;  // positive

  // The one that stands for its side.
  static std::size_t middle_of(const std::vector<double>& times);

  bool are_several() const { return a.size() + b.size() > 2; }
  // The wider of the two sides' ranges.
  double spread() const;
  // Student's t-test. It needs two runs a side.
  bool differ_significantly() const;
  // Empty if the repeats are too few to tell.
  std::optional<bool> is_real() const;
  // By the test or, if the repeats are too few for it, by their spread.
  bool hides_change() const;
};

}  // namespace mpiwhy
