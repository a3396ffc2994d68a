#pragma once

// The stretches of a run that are analyzed: the part that the user asked for, less a long recording's gaps.
// They are first squeezed together, so that the passes see one unbroken run with true durations of calls.
// Then each is spread over the time that it stands for.

#include <span>
#include <vector>

#include "analyzer/model/figures.hpp"

namespace mpiwhy {

struct Interval {
  Time begin{}, end{};

  Time length() const { return end - begin; }
  // Its length is negative if they do not meet.
  Interval within(Interval other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  Time overlap(Interval other) const { return std::max(within(other).length(), Time{}); }
};

// Sorted, and those that touch are one.
std::vector<Interval> united(std::vector<Interval> intervals);
// With intervals that are united.
Time overlap(std::span<const Interval> intervals, Interval with);

class Windows {
 public:
  // `working` is the run between MPI_Init and MPI_Finalize. The gaps must leave some of the part.
  // A window that meets one of the `unique` intervals, which are united, is like no other time of the run.
  Windows(Interval part, Interval working, std::span<const Interval> gaps, std::vector<Interval> unique = {});

  // Shares out the gaps so that the windows add up, as nearly as they can, to the `total` of some kind of
  // time that is known for the whole working part. `seen` is how much of it each window has.
  void calibrate(std::span<const Time> seen, Time total);

  const std::vector<Interval>& kept() const { return kept_; }
  bool has_gaps() const { return has_gaps_; }
  // The window in which a time lies, or else the next; kept().size() after the last.
  std::size_t at_or_after(Time time) const;
  // Whether any of the interval is kept. An instant counts.
  bool shows(Interval interval) const;

  Time squeezed(Time time) const;
  Time spread(Time squeezed_time) const;
  // Undoes both. A time outside what the window stands for becomes its nearer edge.
  Time true_time(std::size_t window, Time spread_time) const;
  // How many times its own length a moment stands for.
  double weight_at(Time squeezed_time) const;
  double weight_of_spread(Time spread_time) const;
  // How many events one stands for: its weight, rounded up or down so that sums come out right.
  std::uint64_t count_at(Time squeezed_time) const;

 private:
  using Knot = std::pair<Time, Time>;  // squeezed, and spread

  // Of the gap between two windows, the one with the greater `pull` gets that much more than half.
  void find_knots(std::span<const double> pull);
  void keep_unique_lengths();
  Time converted(Time time, Time Knot::*from, Time Knot::*to) const;
  double weight_by(Time time, Time Knot::*side) const;

  Interval part_, working_;
  std::vector<Interval> unique_, kept_;
  std::vector<Time> squeezed_begins_;
  std::vector<Knot> knots_;
  bool has_gaps_ = false;
};

}  // namespace mpiwhy
