#include "analyzer/compare/diff.hpp"
#include "analyzer/model/transport.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/views/chart.hpp"

namespace mpiwhy::compare {
namespace {

constexpr std::size_t most_numbered_cells = 16;

// One run's half of the picture of rank maps: a row per host, a column per rank, both merged in a large job.
void draw_rank_map(views::Picture& picture, const Run& run, const char* side, double left,
                   std::size_t hosts_per_row, double height) {
  constexpr double width = 0.46, top = 24;
  constexpr std::size_t most_columns = 64;
  const std::size_t ranks = run.job->ranks.size(), columns = std::min(ranks, most_columns);
  const std::size_t rows = (run.job->hosts.size() + hosts_per_row - 1) / hosts_per_row;
  const auto x_of = [&](double column) { return left + width * column / static_cast<double>(columns); };
  const auto y_of = [&](std::size_t row) { return top + static_cast<double>(row) * height; };
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Rank>> cells;
  for (const RankFigures& rank : run.ranks)
    cells[{run.job->ranks[rank.rank].host / hosts_per_row, rank.rank * columns / ranks}].push_back(rank.rank);
  for (std::size_t row = 0; row < rows; ++row)
    picture.boxes.push_back({{left, y_of(row)}, {left + width, y_of(row + 1) - 2}, views::empty_colour});
  for (const auto& [cell, members] : cells) {
    const auto column = static_cast<double>(cell.second);
    picture.boxes.push_back(
        {{x_of(column), y_of(cell.first)},
         {x_of(column + 1), y_of(cell.first + 1) - 2},
         views::occupied_colour,
         fmt::format("{} on {}", words::capitalized(words::ranks(members)), run.host_of(members[0]))});
    if (ranks <= most_numbered_cells)
      picture.labels.push_back(
          {{x_of(column + 0.5), y_of(cell.first) + height / 2 - 1}, std::to_string(members[0])});
  }
  const std::string crossing = words::bytes(static_cast<double>(network_bytes_of(run)));
  picture.labels.push_back({{left + width / 2, 8}, fmt::format("{}: {} cross", side, crossing)});
  picture.height = std::max(picture.height, y_of(rows));
}

}  // namespace

views::Sections rank_map_picture(const Run& a, const Run& b) {
  constexpr std::size_t most_rows = 48;
  if (!a.job->hosts_known || !b.job->hosts_known) return {};
  const std::size_t hosts = std::max(a.job->hosts.size(), b.job->hosts.size());
  const std::size_t per_row = (hosts + most_rows - 1) / most_rows, rows = (hosts + per_row - 1) / per_row;
  const double height = pictures::row_height(rows);
  views::Picture picture{"Which ranks were on which host.", "Ranks, in rising order"};
  picture.caption += " Above each map are the bytes that cross the network.";
  draw_rank_map(picture, a, "A", 0, per_row, height);
  draw_rank_map(picture, b, "B", 0.54, per_row, height);
  const bool same_hosts = std::ranges::equal(a.job->hosts, b.job->hosts, {}, &Host::name, &Host::name);
  const std::vector<std::string> labels = pictures::host_labels(*a.job);
  for (std::size_t row = 0; row < rows; row += pictures::label_stride(height)) {
    const std::string name = same_hosts ? labels[row * per_row] : fmt::format("host {}", row * per_row + 1);
    picture.labels.push_back(
        {{0, 24 + (static_cast<double>(row) + 0.5) * height - 1}, name, views::Side::left});
  }
  return {{"Ranks on hosts", {picture}}};
}

}  // namespace mpiwhy::compare
