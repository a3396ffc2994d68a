#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/report/pictures/rank_states.hpp"
#include "analyzer/views/axis.hpp"

namespace mpiwhy::pictures {
namespace {

constexpr double host_heading_height = 20;
constexpr std::size_t most_host_headings = 16;
constexpr double smallest_visible_share = 0.001;

StateTimes mean_times(const RankRow& row, Time run_start) {
  StateTimes times{};
  for (const RankFigures* rank : row.ranks)
    std::ranges::transform(times, states_of(*rank, run_start), times.begin(), std::plus());
  for (Time& time : times) time /= static_cast<std::int64_t>(row.ranks.size());
  return times;
}

}  // namespace

std::optional<views::Picture> time_per_rank(const Run& run) {
  const RankRows grouping = rank_rows(run);
  if (grouping.rows.empty()) return std::nullopt;
  const bool is_merged = grouping.rows.size() < run.ranks.size();
  const std::size_t hosts = run.job->hosts.size();
  const bool has_headings = run.job->hosts_known && !grouping.are_whole_hosts && hosts <= most_host_headings;
  const double height = row_height(grouping.rows.size());
  const double gap = height >= 12 ? 3 : height >= 6 ? 1 : 0;
  const views::Axis axis = views::linear_axis(0, seconds(run.wall), views::seconds_tick);
  views::Picture picture{.x_title = "Time, summed over the run",
                         .y_title = grouping.are_whole_hosts ? "Host" : "Rank"};
  if (is_merged) {
    const Rank busiest = std::ranges::max_element(run.ranks, {}, &RankFigures::useful)->rank;
    picture.caption = fmt::format("Each bar is the mean of {}. Rank {} on {} computed most.", grouping.unit,
                                  busiest, run.host_of(busiest));
  }
  std::array<bool, drawn_states.size()> is_used{};
  const std::vector<std::string> labels = host_labels(*run.job);
  double top = 0;
  for (std::size_t i = 0, in_host = 0; i < grouping.rows.size(); ++i, ++in_host, top += height) {
    const RankRow& row = grouping.rows[i];
    if (has_headings && grouping.starts_host(i)) {
      picture.labels.push_back({{0, top + 10}, labels[row.host], views::Side::right});
      top += host_heading_height;
      in_host = 0;
    }
    if (in_host % label_stride(height) == 0)
      picture.labels.push_back({{0, top + (height - gap) / 2}, row.label, views::Side::left});
    StateTimes times = mean_times(row, run.start);
    double reached = 0;
    for (std::size_t k = 0; k < drawn_states.size(); ++k) {
      const double length = seconds(time_in(times, drawn_states[k]));
      if (length < smallest_visible_share * axis.high) continue;
      const views::Key key = key_of(drawn_states[k]);
      picture.boxes.push_back({{axis.share(reached), top},
                               {axis.share(reached + length), top + height - gap},
                               key.colour,
                               fmt::format("{}, {}: {}", key.label, row.name, words::seconds(length))});
      reached += length;
      is_used[k] = true;
    }
    if (!is_merged) continue;
    // A mean would hide one slow rank.
    const Time busiest = std::ranges::max(row.ranks, {}, &RankFigures::useful)->useful;
    const double x = axis.share(seconds(time_in(times, Cause::startup) + busiest));
    picture.strokes.push_back({{x, top}, {x, top + height - gap}, views::ink_colour});
  }
  for (std::size_t k = 0; k < drawn_states.size(); ++k) {
    if (is_used[k]) picture.legend.push_back(key_of(drawn_states[k]));
  }
  if (is_merged)
    picture.legend.push_back({"End of the busiest rank's compute", views::ink_colour, views::Pen::thin});
  views::draw_x_axis(picture, axis, top + 2);
  return picture;
}

}  // namespace mpiwhy::pictures
