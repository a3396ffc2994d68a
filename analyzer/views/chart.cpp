#include "analyzer/views/chart.hpp"

#include <algorithm>
#include <cmath>

namespace mpiwhy::views {
namespace {

constexpr double chart_height = 220;
constexpr std::size_t most_points_in_series = 200;

Axis axis_for(const std::vector<Series>& series, double ChartPoint::*coordinate, const Scale& scale) {
  std::vector<double> values;
  for (const Series& one : series) {
    for (const ChartPoint& point : one.points) values.push_back(point.*coordinate);
  }
  if (values.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax(values);
  return scale.base > 0
             ? logarithmic_axis(least / scale.margin, greatest * scale.margin, scale.base, scale.text)
             : linear_axis(least, greatest * 1.04, scale.text);
}

void thin_out(std::vector<ChartPoint>& points) {
  const std::size_t stride = points.size() / most_points_in_series + 1;
  for (std::size_t i = 1; stride > 1 && i * stride < points.size(); ++i) points[i] = points[i * stride];
  points.resize((points.size() + stride - 1) / stride);
}

}  // namespace

Picture chart(std::vector<Series> series, const Scale& x, const Scale& y) {
  for (Series& one : series) {
    std::erase_if(one.points, [&](const ChartPoint& point) {
      return !std::isfinite(point.y) || (x.base > 0 && point.x <= 0) || (y.base > 0 && point.y <= 0);
    });
    thin_out(one.points);
  }
  const Axis across = axis_for(series, &ChartPoint::x, x), up = axis_for(series, &ChartPoint::y, y);
  Picture picture{.x_title = x.title, .y_title = y.title};
  draw_y_axis(picture, up, chart_height);
  draw_x_axis(picture, across, chart_height);
  bool has_faults = false;
  for (const Series& one : series) {
    Position previous;
    for (const ChartPoint& point : one.points) {
      const Position at{across.share(point.x), chart_height * (1 - up.share(point.y))};
      if (one.pen != Pen::dot && &point != one.points.data())
        picture.strokes.push_back({previous, at, one.colour, one.pen});
      if (one.pen != Pen::dashed) picture.dots.push_back({at, one.colour, point.tip});
      if (point.faulty) picture.dots.push_back({at, fault_colour, point.tip, Pen::ring});
      has_faults = has_faults || point.faulty;
      previous = at;
    }
    if (!one.name.empty() && !one.points.empty()) picture.legend.push_back({one.name, one.colour, one.pen});
  }
  if (has_faults) picture.legend.push_back({"Faulty row", fault_colour, Pen::ring});
  return picture;
}

}  // namespace mpiwhy::views
