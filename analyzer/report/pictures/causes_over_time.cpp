#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_states.hpp"
#include "analyzer/views/axis.hpp"

namespace mpiwhy::pictures {

std::optional<views::Picture> causes_over_time(const Run& run) {
  constexpr double height = 160, least_share = 0.005;
  if (run.course.slices.empty()) return std::nullopt;
  const auto at = [&](Time time) { return seconds(run.since_start(time)); };
  const views::Axis axis = views::span_axis(at(run.start), at(run.start + run.wall), views::seconds_tick);
  views::Picture picture{.x_title = "Time since the start", .y_title = "Share of the time"};
  std::set<Cause> used;
  const auto draw = [&](Interval when, const CauseSeconds& causes) {
    double bottom = height;
    for (const Cause cause : all_causes) {
      const double share = causes.or_zero(cause) / seconds(when.length());
      if (!(share >= least_share)) continue;
      used.insert(cause);
      picture.boxes.push_back(
          {{axis.share(at(when.begin)), bottom - share * height},
           {axis.share(at(when.end)), bottom},
           key_of(cause).colour,
           fmt::format("{}: {} from {} to {}", words_of(cause).label, words::percent(share),
                       words::seconds(at(when.begin)), words::seconds(at(when.end)))});
      bottom -= share * height;
    }
  };
  for (const auto& [cause, when] :
       {std::pair(Cause::startup, Interval{run.start, run.course.slices.front().when.begin}),
        {run.causes[Cause::hang] ? Cause::hang : Cause::shutdown,
         {run.course.slices.back().when.end, run.start + run.wall}}}) {
    CauseSeconds only;
    only[cause] = seconds(when.length());
    draw(when, only);
  }
  for (const Period& slice : run.course.slices) draw(slice.when, slice.causes);
  for (const Period& period : std::span(run.course.periods).subspan(1)) {
    const double x = axis.share(at(period.when.begin));
    picture.strokes.push_back({{x, 0}, {x, height}, views::ink_colour, views::Pen::dashed});
  }
  for (const Cause cause : used) picture.legend.push_back(key_of(cause));
  if (run.course.periods.size() > 1)
    picture.legend.push_back({"The run changes", views::ink_colour, views::Pen::dashed});
  picture.labels = {{{0, 4}, "100%", views::Side::left}, {{0, height - 4}, "0%", views::Side::left}};
  picture.caption =
      "Each slice is priced by itself, so work that moves between ranks shows here as imbalance.";
  views::draw_x_axis(picture, axis, height + 2);
  return picture;
}

}  // namespace mpiwhy::pictures
