#pragma once

// The arithmetic of scaling, for traces and for tables of timings alike.

#include <cmath>
#include <tuple>

#include "analyzer/views/document.hpp"

namespace mpiwhy::compare {

// Two runs of one job seldom agree better than this.
inline constexpr double usual_noise = 0.02;
// POP's line between a job that scales and one that needs work.
inline constexpr double good_efficiency = 0.8;

// One run, or the median of one layout's repeats.
struct Timed {
  std::string layout;  // "2x4"
  double size = 0;     // ranks, cores or hosts
  std::optional<std::uint32_t> hosts;
  double cost = 0;  // a time in seconds, or one over a rate
  double speedup = 1, efficiency = 1;
  double loss = 0;  // the cost above perfect scaling

  double core_hours() const { return size * cost / 3600; }

  // By how much the base's cost would change if the job scaled perfectly to this size.
  double ideal_factor(const Timed& base, bool weak) const { return weak ? 1 : base.size / size; }

  void compare_with(const Timed& base, bool weak) {
    const double perfect = base.cost * ideal_factor(base, weak);
    efficiency = cost > 0 ? perfect / cost : 1;
    speedup = efficiency * size / base.size;
    loss = cost - perfect;
  }
};

// The largest that keeps a good efficiency; of several, the quickest.
template <typename Layout>
const Layout& largest_efficient(const std::vector<Layout>& layouts) {
  return *std::ranges::max_element(layouts, {}, [](const Timed& one) {
    return std::tuple(one.efficiency >= good_efficiency, one.size, -one.cost);
  });
}

// The quickest of those that need little more core-hours than the cheapest does.
template <typename Layout>
const Layout& economical_of(const std::vector<Layout>& layouts) {
  const double least = std::ranges::min(layouts, {}, &Timed::core_hours).core_hours();
  return *std::ranges::min_element(layouts, {}, [&](const Timed& one) {
    return std::pair(good_efficiency * one.core_hours() > least, one.cost);
  });
}

// Speedup against the ideal; for weak scaling, efficiency. `unit` is what the sizes count.
views::Sections speedup_picture(std::vector<Timed> runs, double base_size, const std::string& unit,
                                bool weak);

}  // namespace mpiwhy::compare
