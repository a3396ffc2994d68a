#pragma once

// Fits one host's clock correction. Messages that arrived there bound it from below, and messages that left
// there from above. All values are nanoseconds.

#include <vector>

namespace mpiwhy::formats::convert {

struct Point {
  double time;
  double correction;
};

// Straight between its knots, of which there are at least two, and beyond the outer ones.
struct Curve {
  std::vector<Point> knots;

  double at(double time) const;
};

struct ClockBounds {
  double begin;
  double end;
  std::vector<Point> floor;
  std::vector<Point> ceiling;
};

// A curve between the bounds. Where they are close, it runs along the middle. Where they are far apart, it
// takes the first of the guesses that fits, or comes as near to the last as it can. It tilts and bends only
// if it must.
Curve fit_curve(const ClockBounds& bounds, const std::vector<double>& guesses);

}  // namespace mpiwhy::formats::convert
