#include "formats/convert/clocks/clocks.hpp"

#include <cmath>
#include <limits>

namespace mpiwhy::formats::convert {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// Exact where doubles of the values themselves would not be.
double difference(std::uint64_t later, std::uint64_t earlier) {
  return static_cast<double>(static_cast<std::int64_t>(later - earlier));
}

double duration_of(const RankClock& clock) { return difference(clock.last.ticks, clock.first.ticks); }

// Virtual machines cloned from one snapshot have one boot id but counters of their own.
bool agree_with_wall_clock(const RankClock& known, const RankClock& other) {
  const double by_counter = difference(other.first.ticks, known.first.ticks) / known.ticks_per_ns();
  const double by_wall_clock = difference(other.first.realtime_ns, known.first.realtime_ns);
  return std::abs(by_counter - by_wall_clock) < 20'000 + 1e-4 * std::abs(by_counter);
}

Ticks as_ticks(double value) {
  return static_cast<Ticks>(static_cast<std::int64_t>(std::clamp(value, -1e18, 1e18)));
}

}  // namespace

Id Clocks::add(RankSummary& summary) {
  const RankClock& own = summary.clock;
  const auto [host, is_new_host] = by_host_.try_emplace({summary.host, own.identity}, clocks_.size());
  if (is_new_host) {
    const Id namesake = by_identity_.try_emplace(own.identity, clocks_.size()).first->second;
    if (namesake < clocks_.size() && agree_with_wall_clock(clocks_[namesake].span, own))
      host->second = namesake;
    else
      clocks_.push_back({own});
  }
  SharedClock& clock = clocks_[host->second];
  if (duration_of(own) > duration_of(clock.span)) {
    clock.span.first = own.first;
    clock.span.last = own.last;
  }
  clock.span.begin = std::min(clock.span.begin, own.begin);
  clock.span.end = std::max(clock.span.end, own.end);
  if (own.initialized != 0 && (clock.span.initialized == 0 || own.initialized < clock.span.initialized))
    clock.span.initialized = own.initialized;
  clock.marks.insert(clock.marks.end(), summary.marks.begin(), summary.marks.end());
  summary.marks = {};
  return host->second;
}

// Nanoseconds since the first clock's first reading, if the hosts' wall clocks are right.
double Clocks::by_wall_clock(const SharedClock& clock, Ticks time) const {
  return difference(clock.span.first.realtime_ns, clocks_[0].span.first.realtime_ns) +
         difference(time, clock.span.first.ticks) / clock.span.ticks_per_ns();
}

ClockBounds Clocks::bounds_of(const SharedClock& clock) const {
  ClockBounds bounds{by_wall_clock(clock, clock.span.begin) - 1e6,
                     by_wall_clock(clock, clock.span.end) + 1e6};
  for (const Mark& mark : clock.marks) {
    const auto other = aligned_marks_.find(mark.key);
    if (other == aligned_marks_.end()) continue;
    const double time = by_wall_clock(clock, mark.time);
    const double bound = mark.is_effect ? other->second.last_cause : other->second.first_effect;
    if (std::isfinite(bound))
      (mark.is_effect ? bounds.floor : bounds.ceiling).push_back({time, bound - time});
  }
  return bounds;
}

// Ranks leave MPI_Init at about the same time, which stands in for a wall clock that is wrong.
std::vector<double> Clocks::guesses_for(const SharedClock& clock) const {
  if (clock.span.initialized == 0 || clocks_[0].span.initialized == 0) return {0};
  const double by_init =
      by_wall_clock(clocks_[0], clocks_[0].span.initialized) - by_wall_clock(clock, clock.span.initialized);
  return std::abs(by_init) < 0.5e9 ? std::vector{0.0, by_init} : std::vector{by_init};
}

void Clocks::settle(SharedClock& clock, const Curve& curve) {
  const RankClock& reference = clocks_[0].span;
  const auto corrected = [&](Ticks time) {
    return by_wall_clock(clock, time) + curve.at(by_wall_clock(clock, time));
  };
  const auto in_archive = [&](Ticks time) {
    return reference.first.ticks + as_ticks(corrected(time) * reference.ticks_per_ns());
  };
  clock.aligned = true;
  if (&clock == clocks_.data()) {
    begin_ = clock.span.begin;
    end_ = clock.span.end;
  } else {
    for (const Point& knot : curve.knots) {
      largest_correction_ns_ = std::max(largest_correction_ns_, std::abs(knot.correction));
      const double ticks = (knot.time - by_wall_clock(clock, clock.span.begin)) * clock.span.ticks_per_ns();
      const Ticks time = clock.span.begin + as_ticks(std::max(ticks, 0.0));
      if (clock.offsets.empty() || time > clock.offsets.back().time)
        clock.offsets.push_back({time, static_cast<std::int64_t>(in_archive(time) - time)});
    }
    constexpr Ticks rounding = 16;
    begin_ = std::min(begin_, in_archive(clock.span.begin) - rounding);
    end_ = std::max(end_, in_archive(clock.span.end) + rounding);
  }
  if (clocks_.size() == 1) return;
  for (const Mark& mark : clock.marks) {
    Aligned& known = aligned_marks_.try_emplace(mark.key, Aligned{-never, never}).first->second;
    if (mark.is_effect)
      known.first_effect = std::min(known.first_effect, corrected(mark.time));
    else
      known.last_cause = std::max(known.last_cause, corrected(mark.time));
  }
}

// Each clock is fitted to all that are already aligned: first those bounded on both sides, then the rest.
void Clocks::align() {
  settle(clocks_.at(0), {{{0, 0}, {1, 0}}});
  for (const int sides_needed : {2, 2, 1, 1, 0}) {
    for (SharedClock& clock : clocks_) {
      if (clock.aligned) continue;
      const ClockBounds bounds = bounds_of(clock);
      if (!bounds.floor.empty() + !bounds.ceiling.empty() >= sides_needed)
        settle(clock, fit_curve(bounds, guesses_for(clock)));
    }
  }
}

std::uint64_t Clocks::ticks_per_second() const { return std::llround(1e9 * clocks_[0].span.ticks_per_ns()); }

std::uint64_t Clocks::realtime_at_begin() const {
  return clocks_[0].span.first.realtime_ns + as_ticks(by_wall_clock(clocks_[0], begin_));
}

}  // namespace mpiwhy::formats::convert
