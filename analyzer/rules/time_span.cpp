#include "analyzer/rules/time_span.hpp"

namespace mpiwhy {
namespace {

// A period's `imbalance` may be the whole run's `serialization`.
double lost_in(const Period& period, Cause cause) {
  return period.causes.or_zero(cause) +
         (cause == Cause::serialization ? period.causes.or_zero(Cause::imbalance) : 0);
}

// From the first to the last period that loses a notable share, if those have nearly all of the loss; or most
// of it, and the others too little for a finding.
std::optional<Interval> span_of(std::span<const Period> periods, Cause cause) {
  constexpr double nearly_all = 0.8;
  const auto share = [&](const Period& period) {
    return lost_in(period, cause) / seconds(period.when.length());
  };
  const double peak = share(*std::ranges::max_element(periods, {}, share));
  const auto is_notable = [&](const Period& period) { return 3 * share(period) >= peak; };
  const auto first = std::ranges::find_if(periods, is_notable);
  const auto end = std::find_if(periods.rbegin(), periods.rend(), is_notable).base();
  double inside = 0, all = 0, length_outside = 0;
  for (auto period = periods.begin(); period != periods.end(); ++period) {
    all += lost_in(*period, cause);
    if (period >= first && period < end)
      inside += lost_in(*period, cause);
    else
      length_outside += seconds(period->when.length());
  }
  const bool is_rest_small = all - inside < std::min(inside, least_finding_share * length_outside);
  if (end - first == std::ssize(periods) || (inside < nearly_all * all && !is_rest_small))
    return std::nullopt;
  return Interval{first->when.begin, end[-1].when.end};
}

}  // namespace

std::optional<Interval> time_span_of(const Run& run, Cause cause) {
  if (cause == Cause::startup) return Interval{run.start, run.most(&RankFigures::init_leave)};
  if (cause == Cause::shutdown) return Interval{run.most(&RankFigures::finalize_enter), run.start + run.wall};
  if (cause == Cause::compute || run.course.periods.size() <= 1) return std::nullopt;
  return span_of(run.course.periods, cause);
}

}  // namespace mpiwhy
