#include <cmath>
#include <numeric>

#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/report/pictures/rank_states.hpp"
#include "analyzer/views/axis.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::pictures {
namespace {

// About a megabyte of markup.
constexpr std::size_t most_timeline_boxes = 16'000;

// A cell is split from top to bottom by its states' shares, rounded to `levels` steps.
class TimelinePainter {
 public:
  TimelinePainter(const StateGrid& grid, double height, long levels)
      : grid_(grid), height_(height), levels_(levels) {
    for (std::size_t row = 0; row < grid.rows.parts; ++row) paint_row(row);
    for (std::size_t k = 0; k < drawn_states.size(); ++k) {
      if (is_used_[k]) picture.legend.push_back(key_of(drawn_states[k]));
    }
  }

  views::Picture picture;

 private:
  using Levels = std::array<long, drawn_states.size()>;

  static double x_of(std::size_t column) { return static_cast<double>(column) / StateGrid::columns; }

  double y_of(std::size_t row, long level) const {
    const double drawn_height = height_ - (height_ >= 12 ? 3 : 0);
    return static_cast<double>(row) * height_ +
           drawn_height * static_cast<double>(level) / static_cast<double>(levels_);
  }

  // Each level goes to the state with the most time left, so a trifle never shows as a speck.
  Levels levels_of(StateTimes cell) const {
    const Time per_level = std::accumulate(cell.begin(), cell.end(), Time()) / levels_;
    Levels levels{};
    for (long level = 0; level < levels_ && per_level > Time(); ++level) {
      const auto* most =
          std::ranges::max_element(drawn_states, {}, [&](RankState state) { return time_in(cell, state); });
      time_in(cell, *most) -= per_level;
      ++levels[most - drawn_states.begin()];
    }
    return levels;
  }

  void paint_row(std::size_t row) {
    // Each state's latest box, which grows while the next column looks the same.
    std::array<std::optional<std::size_t>, drawn_states.size()> open;
    for (std::size_t column = 0; column < StateGrid::columns; ++column) {
      const Levels levels = levels_of(grid_.cells[row * StateGrid::columns + column]);
      long reached = 0;
      for (std::size_t k = 0; k < levels.size(); reached += levels[k++]) {
        if (levels[k] == 0) continue;
        const double top = y_of(row, reached), bottom = y_of(row, reached + levels[k]);
        views::Box* last = open[k] ? &picture.boxes[open[k].value_or(0)] : nullptr;
        if (last != nullptr && last->to.x == x_of(column) && last->from.y == top && last->to.y == bottom) {
          last->to.x = x_of(column + 1);
          continue;
        }
        open[k] = picture.boxes.size();
        picture.boxes.push_back(
            {{x_of(column), top}, {x_of(column + 1), bottom}, key_of(drawn_states[k]).colour});
        is_used_[k] = true;
      }
    }
  }

  const StateGrid& grid_;
  double height_;
  long levels_;
  std::array<bool, drawn_states.size()> is_used_{};
};

void draw_critical_path(views::Picture& picture, const StateGrid& grid, double height) {
  std::optional<std::size_t> open;
  for (std::size_t column = 0; column < StateGrid::columns; ++column) {
    const Rank rank = grid.critical_ranks[column];
    if (rank == no_rank) continue;
    const double y = (grid.rows.owner_of(rank) + 0.5) * height - (height >= 12 ? 1.5 : 0);
    const views::Position from{static_cast<double>(column) / StateGrid::columns, y};
    const views::Position to{static_cast<double>(column + 1) / StateGrid::columns, y};
    if (open && picture.strokes[*open].to.y == y) {
      picture.strokes[*open].to = to;
      continue;
    }
    if (open) picture.strokes.push_back({picture.strokes[*open].to, from, "#1c212840"});
    open = picture.strokes.size();
    picture.strokes.push_back({from, to, views::ink_colour, views::Pen::thick});
  }
  // A white edge keeps it visible on dark colours.
  std::vector<views::Stroke> halos;
  for (const views::Stroke& stroke : picture.strokes) {
    if (stroke.pen == views::Pen::thick)
      halos.push_back({stroke.from, stroke.to, "#ffffff", views::Pen::halo});
  }
  picture.strokes.insert(picture.strokes.begin(), halos.begin(), halos.end());
  if (open) picture.legend.push_back({"Critical path", views::ink_colour, views::Pen::thick});
}

views::Readout readout_of(const Run& run, double height) {
  const StateGrid& grid = run.state_grid;
  views::Readout readout{height};
  for (std::uint32_t row = 0; row < grid.rows.parts; ++row) {
    const Rank first = grid.rows.first_of(row), last = grid.rows.first_of(row + 1) - 1;
    readout.rows.push_back(first == last ? words::capitalized(phrases::ranks_on_hosts(run, {&first, 1}))
                                         : fmt::format("Ranks {}-{}", first, last));
  }
  for (std::size_t column = 0; column < StateGrid::columns; ++column)
    readout.columns.push_back(
        phrases::time(run.since_start(grid.start + grid.column_width * static_cast<std::int64_t>(column))));
  std::map<std::string, std::size_t> known;
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    const auto length = [&](RankState state) { return grid.cells[cell][index_of(state)]; };
    const RankState most = std::ranges::max(drawn_states, {}, length);
    std::string text = length(most) > Time{} ? key_of(most).label : "Not running";
    if (const CallInCell& call = grid.longest_calls[cell]; call.length > Time{})
      text += "; longest call: " + phrases::call(run, call.site);
    const auto [entry, is_new] = known.try_emplace(text, known.size());
    if (is_new) readout.texts.push_back(text);
    readout.cells.push_back(entry->second);
  }
  return readout;
}

}  // namespace

std::optional<views::Picture> timeline(const Run& run) {
  const StateGrid& grid = run.state_grid;
  if (grid.cells.empty()) return std::nullopt;
  const std::size_t rows = grid.rows.parts;
  const double height = row_height(rows) + (rows <= 4 ? 14 : 0);
  long levels = std::lround(height >= 12 ? height - 3 : height);
  views::Picture picture = TimelinePainter(grid, height, levels).picture;
  while (picture.boxes.size() > most_timeline_boxes && levels > 1)
    picture = TimelinePainter(grid, height, levels /= 2).picture;
  draw_critical_path(picture, grid, height);
  for (std::uint32_t row = 0; row < rows; row += label_stride(height))
    picture.labels.push_back(
        {{0, (row + 0.5) * height - 1}, std::to_string(grid.rows.first_of(row)), views::Side::left});
  const std::string merged =
      rows < grid.rows.items
          ? fmt::format(" of about {} ranks",
                        std::lround(static_cast<double>(grid.rows.items) / static_cast<double>(rows)))
          : "";
  picture.caption = fmt::format(
      "Each slice is {}{}, split by what happened in it. Only what lies on the critical path held up the end "
      "of the run.",
      words::seconds(seconds(grid.column_width)), merged);
  const RankFigures& leader = *std::ranges::max_element(run.ranks, {}, &RankFigures::critical);
  if (leader.critical > Time{})
    picture.caption +=
        fmt::format(" It stays longest with rank {}: {}.", leader.rank, phrases::time(leader.critical));
  picture.readout = readout_of(run, height);
  if (run.estimate) picture.caption += " Each window is stretched over the time that it stands for.";
  picture.y_title = "Rank";
  picture.x_title = "Time since the start";
  views::draw_x_axis(
      picture,
      views::span_axis(seconds(run.since_start(run.start)),
                       seconds(run.since_start(run.start + grid.column_width * StateGrid::columns)),
                       views::seconds_tick),
      static_cast<double>(rows) * height + 2);
  return picture;
}

}  // namespace mpiwhy::pictures
