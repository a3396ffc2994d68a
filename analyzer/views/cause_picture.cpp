#include "analyzer/views/render.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/model/words.hpp"
#include "analyzer/views/axis.hpp"
#include "analyzer/views/cause_style.hpp"

namespace mpiwhy::views {
namespace {

constexpr double smallest_share_drawn = 0.0005;

struct Sums {
  double gains = 0;
  double losses = 0;
};

Sums sums_of(const CauseSeconds& causes) {
  Sums sums;
  for (const auto& value : causes.values) (value < 0 ? sums.gains : sums.losses) += value.value_or(0);
  return sums;
}

// Those that show in some bar, largest first.
std::vector<Cause> causes_drawn(const CauseBars& chart, double span) {
  const auto largest = [&](Cause cause) {
    double size = 0;
    for (const auto& [name, causes] : chart.bars) size = std::max(size, std::abs(causes.or_zero(cause)));
    return size;
  };
  std::vector<Cause> drawn(all_causes.begin(), all_causes.end());
  std::erase_if(drawn, [&](Cause cause) { return !(largest(cause) > smallest_share_drawn * span); });
  std::ranges::stable_sort(drawn, std::greater{}, largest);
  return drawn;
}

struct Look {
  CauseWords words;
  CauseStyle style;
};
Look look_of(Cause cause) { return {words_of(cause), style_of(cause)}; }

Box box_for(const Look& look, double from, double seconds, const Axis& axis, double top, double bottom) {
  return {{axis.share(std::min(from, from + seconds)), top},
          {axis.share(std::max(from, from + seconds)), bottom},
          std::string(look.style.colour),
          fmt::format("{}: {}", look.words.label, words::seconds(seconds))};
}

Key key_for(const Look& look, std::string figure = "", std::string share = "") {
  const std::string_view detail = figure.empty() ? "" : look.words.meaning;
  return {std::string(look.words.label),
          std::string(look.style.colour),
          Pen::fill,
          std::move(figure),
          std::move(share),
          std::string(detail)};
}

Picture bar_per_cause(const CauseSeconds& causes, const std::vector<Cause>& drawn) {
  double least = 0;
  double greatest = 0;
  for (const Cause cause : drawn) {
    least = std::min(least, causes.or_zero(cause));
    greatest = std::max(greatest, causes.or_zero(cause));
  }
  const Axis axis = linear_axis(least, greatest, seconds_tick);
  Picture picture{.x_title = "Change in wall time; to the right is slower"};
  double top = 0;
  for (const Cause cause : drawn) {
    picture.boxes.push_back(box_for(look_of(cause), 0, causes.or_zero(cause), axis, top, top + 18));
    picture.labels.push_back({{0, top + 9}, std::string(words_of(cause).label), Side::left});
    picture.legend.push_back(key_for(look_of(cause), change_cell(causes[cause]).text));
    top += 24;
  }
  picture.strokes.push_back({{axis.share(0), 0}, {axis.share(0), top}, ink_colour});
  draw_x_axis(picture, axis, top);
  return picture;
}

}  // namespace

Picture picture_of(const CauseBars& chart) {
  Sums widest;
  for (const auto& [name, causes] : chart.bars) {
    const Sums sums = sums_of(causes);
    widest = {std::min(widest.gains, sums.gains), std::max(widest.losses, sums.losses + chart.recorder)};
  }
  const std::vector<Cause> drawn = causes_drawn(chart, widest.losses - widest.gains);
  const bool is_single = chart.bars.size() == 1;
  const bool has_gains = -widest.gains > smallest_share_drawn * widest.losses;
  if (is_single && has_gains) return bar_per_cause(chart.bars.front().second, drawn);

  const Axis axis = linear_axis(has_gains ? widest.gains : 0, widest.losses, seconds_tick);
  const double thickness = is_single ? 40 : 24;
  Picture picture{.x_title = chart.axis};
  double top = 0;
  for (const auto& [name, causes] : chart.bars) {
    Sums reached;
    for (const Cause cause : drawn) {
      const double seconds = causes.or_zero(cause);
      double& from = seconds < 0 ? reached.gains : reached.losses;
      picture.boxes.push_back(box_for(look_of(cause), from, seconds, axis, top, top + thickness));
      from += seconds;
    }
    if (!is_single) picture.labels.push_back({{0, top + thickness / 2}, short_label(name), Side::left});
    top += thickness + 6;
  }
  if (has_gains) picture.strokes.push_back({{axis.share(0), 0}, {axis.share(0), top}, ink_colour});
  draw_x_axis(picture, axis, top);
  for (const Cause cause : drawn) {
    const double seconds = chart.bars.front().second[cause].value_or(0);
    picture.legend.push_back(
        is_single ? key_for(look_of(cause), words::seconds(seconds), words::percent(seconds / widest.losses))
                  : key_for(look_of(cause)));
  }
  if (chart.recorder > smallest_share_drawn * widest.losses) {
    const Look look{recorder_words, recorder_style};
    picture.boxes.push_back(
        box_for(look, widest.losses - chart.recorder, chart.recorder, axis, 0, thickness));
    picture.legend.push_back(
        key_for(look, words::seconds(chart.recorder), words::percent(chart.recorder / widest.losses)));
  }
  return picture;
}

}  // namespace mpiwhy::views
