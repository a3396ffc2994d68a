#include "formats/convert/clocks/bounds_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mpiwhy::formats::convert {
namespace {

constexpr double widest_margin = 25'000;  // a plausible latency, kept between the curve and a bound
constexpr double steepest_drift = 0.02;
constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Range {
  double low = -unbounded;
  double high = unbounded;

  double margin() const { return std::min((high - low) / 2, widest_margin); }
};

// The corrections at the start that keep a line of this slope within the bounds.
Range range_for(const ClockBounds& bounds, double slope) {
  Range range;
  for (const Point& bound : bounds.floor)
    range.low = std::max(range.low, bound.correction - slope * (bound.time - bounds.begin));
  for (const Point& bound : bounds.ceiling)
    range.high = std::min(range.high, bound.correction - slope * (bound.time - bounds.begin));
  return range;
}

// The margin is concave in the slope. A small price on tilting decides where the bounds do not.
double best_slope(const ClockBounds& bounds) {
  const auto worth = [&](double slope) {
    return range_for(bounds, slope).margin() - 0.01 * std::abs(slope) * (bounds.end - bounds.begin);
  };
  double low = -steepest_drift;
  double high = steepest_drift;
  for (int step = 0; step < 60; ++step) {
    const double third = (high - low) / 3;
    if (worth(low + third) < worth(high - third))
      low += third;
    else
      high -= third;
  }
  return (low + high) / 2;
}

// Adds a knot just inside the bound that the curve misses most. False if it misses none, or cannot reach it.
bool bend(Curve& curve, const ClockBounds& bounds) {
  constexpr double clearance = 500;
  double worst_miss = 0;
  Point knot{};
  const auto consider = [&](const std::vector<Point>& side, double inward) {
    for (const Point& bound : side) {
      const double miss = inward * (bound.correction - curve.at(bound.time));
      if (miss <= worst_miss) continue;
      worst_miss = miss;
      knot = {bound.time, bound.correction + inward * clearance};
    }
  };
  consider(bounds.floor, 1);
  consider(bounds.ceiling, -1);
  if (worst_miss == 0) return false;
  // Corrected time must keep running forward, so the knot replaces neighbours that it would be too steep for.
  std::vector<Point>& knots = curve.knots;
  const auto too_steep = [&](const Point& other) {
    return std::abs(other.correction - knot.correction) >= 0.5 * std::abs(other.time - knot.time) ||
           std::abs(other.time - knot.time) < clearance;
  };
  std::erase_if(knots, too_steep);
  knots.insert(std::ranges::upper_bound(knots, knot.time, {}, &Point::time), knot);
  if (knots.front().time > bounds.begin)
    knots.insert(knots.begin(), {bounds.begin - clearance, knots.front().correction});
  if (knots.back().time < bounds.end || knots.size() == 1)
    knots.push_back({bounds.end + clearance, knots.back().correction});
  return true;
}

}  // namespace

double Curve::at(double time) const {
  const auto after = std::upper_bound(knots.begin() + 1, knots.end() - 1, time,
                                      [](double wanted, const Point& knot) { return wanted < knot.time; });
  const Point& before = after[-1];
  return before.correction +
         (after->correction - before.correction) * (time - before.time) / (after->time - before.time);
}

Curve fit_curve(const ClockBounds& bounds, const std::vector<double>& guesses) {
  const double slope = best_slope(bounds);
  const Range range = range_for(bounds, slope);
  const auto fitting =
      std::ranges::find_if(guesses, [&](double guess) { return guess >= range.low && guess <= range.high; });
  const double guess = fitting != guesses.end() ? *fitting : guesses.back();
  const double start = std::min(std::max(guess, range.low + range.margin()), range.high - range.margin());
  Curve curve{{{bounds.begin, start}, {bounds.end, start + slope * (bounds.end - bounds.begin)}}};
  constexpr int max_bends = 512;
  for (int bends = 0; bends < max_bends && bend(curve, bounds);) ++bends;
  return curve;
}

}  // namespace mpiwhy::formats::convert
