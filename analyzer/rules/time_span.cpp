#include "analyzer/rules/time_span.hpp"

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy {
namespace {

// A period's `imbalance` may be the whole run's `serialization`.
double lost_in(const Period& period, Cause cause) {
  return period.causes.or_zero(cause) +
         (cause == Cause::serialization ? period.causes.or_zero(Cause::imbalance) : 0);
}

// From the first to the last period that loses a notable share, if those have nearly all of the loss.
std::optional<Interval> span_of(std::span<const Period> periods, Cause cause) {
  constexpr double nearly_all = 0.8;
  const auto share = [&](const Period& period) {
    return lost_in(period, cause) / seconds(period.when.length());
  };
  const double peak = share(*std::ranges::max_element(periods, {}, share));
  const auto is_notable = [&](const Period& period) { return 3 * share(period) >= peak; };
  const auto first = std::ranges::find_if(periods, is_notable);
  const auto end = std::find_if(periods.rbegin(), periods.rend(), is_notable).base();
  double inside = 0, all = 0;
  for (auto period = periods.begin(); period != periods.end(); ++period) {
    all += lost_in(*period, cause);
    if (period >= first && period < end) inside += lost_in(*period, cause);
  }
  if (end - first == std::ssize(periods) || inside < nearly_all * all) return std::nullopt;
  return Interval{first->when.begin, end[-1].when.end};
}

}  // namespace

void date(Finding& finding, const Run& run) {
  const auto at = [&](Time time) { return seconds(run.since_start(time)); };
  if (finding.cause == Cause::startup) {
    finding.when = {at(run.start), at(run.most(&RankFigures::init_leave))};
  } else if (finding.cause == Cause::shutdown) {
    finding.when = {at(run.most(&RankFigures::finalize_enter)), at(run.start + run.wall)};
  } else if (finding.cause != Cause::compute && run.course.periods.size() > 1) {
    const auto span = span_of(run.course.periods, finding.cause);
    if (!span) return;
    finding.when = {at(span->begin), at(span->end)};
    finding.evidence += fmt::format(
        " It lasts from {} to {}.", span->begin == run.start ? "the start" : words::seconds(at(span->begin)),
        span->end == run.start + run.wall ? "the end" : words::seconds(at(span->end)));
  }
}

}  // namespace mpiwhy
