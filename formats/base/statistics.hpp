#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace mpiwhy {

// Of at least one value: the one that `fraction` of the others come before, rounded down.
template <typename Value, typename Order = std::less<>>
Value quantile(std::vector<Value> values, double fraction, Order order = {}) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth, order);
  return *nth;
}

// Of an even number, the mean of the middle two.
inline double median(const std::vector<double>& values) {
  return (quantile(values, 0.5) + quantile(values, 0.5, std::greater<>())) / 2;
}

}  // namespace mpiwhy
