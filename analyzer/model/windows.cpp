#include "analyzer/model/windows.hpp"

namespace mpiwhy {

std::vector<Interval> united(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::vector<Interval> result;
  for (const Interval& next : intervals) {
    if (!result.empty() && next.begin <= result.back().end)
      result.back().end = std::max(result.back().end, next.end);
    else if (next.end > next.begin)
      result.push_back(next);
  }
  return result;
}

Time overlap(std::span<const Interval> intervals, Interval with) {
  Time sum{};
  for (auto next = std::ranges::upper_bound(intervals, with.begin, {}, &Interval::end);
       next != intervals.end() && next->begin < with.end; ++next)
    sum += next->overlap(with);
  return sum;
}

Windows::Windows(Interval part, Interval working, std::span<const Interval> gaps,
                 std::vector<Interval> unique)
    : part_(part), working_(working), unique_(std::move(unique)) {
  Time reached = part.begin;
  for (Interval gap : gaps) {
    gap = gap.within(working);
    if (gap.overlap(part) == Time{}) continue;
    has_gaps_ = true;
    if (gap.begin > reached) kept_.push_back({reached, gap.begin});
    reached = gap.end;
  }
  if (reached < part.end) kept_.push_back({reached, part.end});

  reached = part.begin;
  for (const Interval& window : kept_) {
    squeezed_begins_.push_back(reached);
    reached += window.length();
  }
  find_knots(std::vector<double>(kept_.size()));
}

void Windows::calibrate(std::span<const Time> seen, Time total) {
  // Windows that hardly differ must not take each other's gaps for the sake of a small error.
  constexpr double strongest = 4;
  constexpr int halvings = 24;
  std::vector<double> shares, pull(kept_.size());
  for (std::size_t i = 0; i < kept_.size(); ++i)
    shares.push_back(part_of(seen[i], kept_[i].overlap(working_)));
  // The sum grows with the strength.
  double strength = 0, step = strongest;
  for (int turn = 0; turn < halvings; ++turn) {
    Time sum{};
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      const Interval stood_for{spread(squeezed_begins_[i]), spread(squeezed_begins_[i] + kept_[i].length())};
      sum += scaled(stood_for.overlap(working_), shares[i]);
    }
    if (sum == total) return;
    strength += (step /= 2) * (sum < total ? 1 : -1);
    std::ranges::transform(shares, pull.begin(), [&](double share) { return strength * share; });
    find_knots(pull);
  }
}

// Neighbours share the gap between them. The run's first and last calls are not like the others, so those
// windows stand only for themselves, if there are others.
void Windows::find_knots(std::span<const double> pull) {
  const std::size_t last = kept_.size() - 1;
  const auto stands_alone = [&](std::size_t i) {
    return last > 1 && (kept_[i].begin <= working_.begin || kept_[i].end >= working_.end ||
                        overlap(unique_, kept_[i]) > Time{});
  };
  knots_ = {{part_.begin, part_.begin}};
  if (working_.begin > kept_[0].begin && working_.begin < kept_[0].end)
    knots_.emplace_back(squeezed(working_.begin), working_.begin);
  for (std::size_t i = 0; i < last; ++i) {
    const Interval gap{kept_[i].end, kept_[i + 1].begin};
    const double share = stands_alone(i)       ? 0
                         : stands_alone(i + 1) ? 1
                                               : std::clamp(0.5 + pull[i] - pull[i + 1], 0.0, 1.0);
    knots_.emplace_back(squeezed_begins_[i + 1], gap.begin + scaled(gap.length(), share));
  }
  if (working_.end > kept_[last].begin && working_.end < kept_[last].end)
    knots_.emplace_back(squeezed(working_.end), working_.end);
  knots_.emplace_back(squeezed(part_.end), part_.end);
  if (has_gaps_ && !unique_.empty()) keep_unique_lengths();
}

// Between two knots, only the time around the unique intervals is stretched, if there is any.
void Windows::keep_unique_lengths() {
  std::vector<Interval> fixed;
  fixed.reserve(unique_.size());
  for (const Interval& interval : unique_)
    fixed.push_back({squeezed(interval.begin), squeezed(interval.end)});
  std::vector<Knot> knots{knots_[0]};
  for (const Knot& end : std::span(knots_).subspan(1)) {
    const Interval between{knots.back().first, end.first};
    const Time rest = between.length() - overlap(fixed, between);
    const double stretch = 1 + part_of(end.second - knots.back().second - between.length(), rest);
    for (auto next = std::ranges::upper_bound(fixed, between.begin, {}, &Interval::end);
         rest > Time{} && next != fixed.end() && next->begin < between.end; ++next) {
      const Interval own = next->within(between);
      const Time begin = std::min(knots.back().second + scaled(own.begin - knots.back().first, stretch),
                                  end.second - own.length());
      knots.insert(knots.end(), {{own.begin, begin}, {own.end, begin + own.length()}});
    }
    knots.push_back(end);
  }
  knots_ = std::move(knots);
}

std::size_t Windows::at_or_after(Time time) const {
  return std::ranges::lower_bound(kept_, time, {}, &Interval::end) - kept_.begin();
}

bool Windows::shows(Interval interval) const {
  const std::size_t next = at_or_after(interval.begin);
  return interval.length() > Time{} ? overlap(kept_, interval) > Time{}
                                    : next < kept_.size() && kept_[next].begin <= interval.begin;
}

Time Windows::squeezed(Time time) const {
  const std::size_t i = std::min(at_or_after(time), kept_.size() - 1);
  return squeezed_begins_[i] + std::clamp(time, kept_[i].begin, kept_[i].end) - kept_[i].begin;
}

Time Windows::converted(Time time, Time Knot::*from, Time Knot::*to) const {
  const auto after = std::ranges::upper_bound(knots_, time, {}, from);
  if (after == knots_.begin() || after == knots_.end())
    return (after == knots_.end() ? knots_.back() : knots_[0]).*to;
  const Knot &first = after[-1], &second = *after;
  return first.*to + scaled(second.*to - first.*to, part_of(time - first.*from, second.*from - first.*from));
}

Time Windows::spread(Time squeezed_time) const {
  return converted(squeezed_time, &Knot::first, &Knot::second);
}

Time Windows::true_time(std::size_t window, Time spread_time) const {
  const Time into = converted(spread_time, &Knot::second, &Knot::first) - squeezed_begins_[window];
  return kept_[window].begin + std::clamp(into, Time{}, kept_[window].length());
}

double Windows::weight_at(Time squeezed_time) const { return weight_by(squeezed_time, &Knot::first); }

double Windows::weight_of_spread(Time spread_time) const { return weight_by(spread_time, &Knot::second); }

std::uint64_t Windows::count_at(Time squeezed_time) const {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const auto turn =
      static_cast<double>(static_cast<std::uint64_t>(squeezed_time.count()) * golden_ratio >> 32U);
  return static_cast<std::uint64_t>(weight_at(squeezed_time) + turn * 0x1p-32);
}

double Windows::weight_by(Time time, Time Knot::*side) const {
  const auto after = std::ranges::upper_bound(knots_, time, {}, side);
  if (after == knots_.begin() || after == knots_.end()) return 1;
  return part_of(after->second - after[-1].second, after->first - after[-1].first);
}

}  // namespace mpiwhy
