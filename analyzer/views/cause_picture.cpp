#include "analyzer/views/render.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/model/words.hpp"
#include "analyzer/views/axis.hpp"
#include "analyzer/views/cause_shares.hpp"

namespace mpiwhy::views {
namespace {

constexpr double smallest_share_drawn = 0.0005;

struct Sums {
  double gains = 0;
  double losses = 0;
};

using Shares = std::vector<CauseShare>;

Sums sums_of(const Shares& shares) {
  Sums sums;
  for (const CauseShare& share : shares) (share.seconds < 0 ? sums.gains : sums.losses) += share.seconds;
  return sums;
}

// The places of those that show in some bar: the causes, largest first, and then the recorder.
std::vector<std::size_t> shares_drawn(const std::vector<Shares>& bars, double span) {
  const auto largest = [&](std::size_t place) {
    double size = 0;
    for (const Shares& shares : bars) size = std::max(size, std::abs(shares[place].seconds));
    return size;
  };
  std::vector<std::size_t> drawn(all_causes.size() + 1);
  std::iota(drawn.begin(), drawn.end(), 0);
  std::ranges::stable_sort(drawn.begin(), drawn.end() - 1, std::greater{}, largest);
  std::erase_if(drawn, [&](std::size_t place) { return !(largest(place) > smallest_share_drawn * span); });
  return drawn;
}

Box box_for(const CauseShare& look, double from, const Axis& axis, double top, double bottom) {
  const double seconds = look.seconds;
  return {{axis.share(std::min(from, from + seconds)), top},
          {axis.share(std::max(from, from + seconds)), bottom},
          std::string(look.style.colour),
          fmt::format("{}: {}", look.words.label, words::seconds(seconds))};
}

Key key_for(const CauseShare& look, std::string figure = "", std::string share = "") {
  const std::string_view detail = figure.empty() ? "" : look.words.meaning;
  return {std::string(look.words.label),
          std::string(look.style.colour),
          Pen::fill,
          std::move(figure),
          std::move(share),
          std::string(detail)};
}

Picture bar_per_cause(const Shares& shares, const std::vector<std::size_t>& drawn) {
  const auto [least, greatest] = std::ranges::minmax(shares, {}, &CauseShare::seconds);
  const Axis axis = linear_axis(std::min(least.seconds, 0.0), std::max(greatest.seconds, 0.0), seconds_tick);
  Picture picture{.x_title = "Change in wall time; to the right is slower"};
  double top = 0;
  for (const std::size_t place : drawn) {
    const CauseShare& share = shares[place];
    picture.boxes.push_back(box_for(share, 0, axis, top, top + 18));
    picture.labels.push_back({{0, top + 9}, std::string(share.words.label), Side::left});
    picture.legend.push_back(key_for(share, change_cell(share.seconds).text));
    top += 24;
  }
  picture.strokes.push_back({{axis.share(0), 0}, {axis.share(0), top}, ink_colour});
  draw_x_axis(picture, axis, top);
  return picture;
}

}  // namespace

Picture picture_of(const CauseBars& chart) {
  std::vector<Shares> bars;
  Sums widest;
  for (const CauseBars::Bar& bar : chart.bars) {
    const Sums sums = sums_of(bars.emplace_back(shares_of(bar)));
    widest = {std::min(widest.gains, sums.gains), std::max(widest.losses, sums.losses)};
  }
  const std::vector<std::size_t> drawn = shares_drawn(bars, widest.losses - widest.gains);
  const bool is_single = bars.size() == 1;
  const bool has_gains = -widest.gains > smallest_share_drawn * widest.losses;
  if (is_single && has_gains) return bar_per_cause(bars[0], drawn);

  const Axis axis = linear_axis(has_gains ? widest.gains : 0, widest.losses, seconds_tick);
  const double thickness = is_single ? 40 : 24;
  Picture picture{.x_title = chart.axis};
  double top = 0;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    Sums reached;
    for (const std::size_t place : drawn) {
      const CauseShare& share = bars[bar][place];
      double& from = share.seconds < 0 ? reached.gains : reached.losses;
      picture.boxes.push_back(box_for(share, from, axis, top, top + thickness));
      from += share.seconds;
    }
    if (!is_single)
      picture.labels.push_back({{0, top + thickness / 2}, short_label(chart.bars[bar].name), Side::left});
    top += thickness + 6;
  }
  if (has_gains) picture.strokes.push_back({{axis.share(0), 0}, {axis.share(0), top}, ink_colour});
  draw_x_axis(picture, axis, top);
  for (const std::size_t place : drawn) {
    const CauseShare& share = bars[0][place];
    picture.legend.push_back(is_single ? key_for(share, words::seconds(share.seconds),
                                                 words::percent(share.seconds / widest.losses))
                                       : key_for(share));
  }
  return picture;
}

}  // namespace mpiwhy::views
