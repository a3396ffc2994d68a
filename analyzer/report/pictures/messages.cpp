#include <cmath>

#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/views/cause_style.hpp"
#include "analyzer/views/chart.hpp"

namespace mpiwhy::pictures {
namespace {

// Darkest first.
constexpr std::array matrix_shades = {"#08306b", "#2171b5", "#6baed6", "#a9cfe5", "#d6e6f4"};

constexpr std::size_t most_cells_with_tips = 4096;
constexpr std::size_t most_numbered_rows = 16;

struct Volume {
  std::uint64_t messages = 0;
  double bytes = 0;
};

std::vector<Volume> volumes_between(const Run& run, const RankRows& grouping) {
  const std::size_t size = grouping.rows.size();
  std::vector<std::size_t> row_of(run.job->ranks.size(), size);
  for (std::size_t row = 0; row < size; ++row) {
    for (const RankFigures* rank : grouping.rows[row].ranks) row_of[rank->rank] = row;
  }
  std::vector<Volume> volumes(size * size);
  for (const Edge& edge : run.edges) {
    if (edge.to >= row_of.size() || row_of[edge.from] == size || row_of[edge.to] == size) continue;
    Volume& volume = volumes[row_of[edge.from] * size + row_of[edge.to]];
    volume.messages += edge.count;
    volume.bytes += static_cast<double>(edge.bytes);
  }
  return volumes;
}

// The ratio between one shade's bytes and the next one's, such that the shades span the cells.
double shade_step_for(const std::vector<Volume>& volumes, double largest) {
  double smallest = largest;
  for (const Volume& volume : volumes) {
    if (volume.bytes > 0) smallest = std::min(smallest, volume.bytes);
  }
  return std::clamp(std::pow(largest / smallest, 1.0 / matrix_shades.size()), 1.5, 4.0);
}

void draw_matrix_axes(views::Picture& picture, const Run& run, const RankRows& grouping, double cell) {
  const std::size_t size = grouping.rows.size();
  const double side = cell * static_cast<double>(size);
  // Once ranks share rows, their hosts say more than their numbers.
  const bool names_hosts =
      grouping.are_whole_hosts || (run.job->hosts.size() > 1 && size > most_numbered_rows);
  const double least_column_gap = names_hosts ? 1.0 / 4 : 1.0 / 8, least_row_gap = 14 / side;
  const std::vector<std::string> hosts = host_labels(*run.job);
  double next_row = 0, next_column = 0;
  for (std::size_t i = 0; i <= size; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(size),
                 middle = share + 0.5 / static_cast<double>(size);
    const bool is_frame = i == 0 || i == size;
    if (is_frame || (!grouping.are_whole_hosts && grouping.starts_host(i))) {
      const char* const colour = is_frame ? views::grid_colour : views::fault_colour;
      picture.strokes.push_back({{share, 0}, {share, side}, colour});
      picture.strokes.push_back({{0, share * side}, {1, share * side}, colour});
    }
    if (i == size || (names_hosts && !grouping.starts_host(i))) continue;
    const std::string label = names_hosts ? hosts[grouping.rows[i].host] : grouping.rows[i].label;
    if (share >= next_row) {
      picture.labels.push_back({{0, middle * side}, label, views::Side::left});
      next_row = share + least_row_gap;
    }
    if (share >= next_column) {
      picture.labels.push_back({{middle, side + 12}, label});
      next_column = share + std::max(least_column_gap, static_cast<double>(label.size()) * 9 / side);
    }
  }
  picture.x_title = names_hosts ? "Receiving host" : "Receiving rank";
  picture.y_title = names_hosts ? "Sending host" : "Sending rank";
  picture.height = side + 22;
  picture.greatest_width = side;
}

using Pair = std::pair<std::uint32_t, std::uint32_t>;

void add_busiest(std::vector<views::Block>& blocks, std::vector<std::pair<Pair, Volume>> pairs,
                 const std::string& unit, const std::function<std::string(std::uint32_t)>& name) {
  constexpr std::size_t most_pairs = 8;
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& pair) { return pair.second.bytes; });
  const std::size_t all = pairs.size();
  std::size_t tied = 0;
  // Equal as the table shows them.
  while (most_pairs + tied < all && words::bytes(pairs[most_pairs + tied].second.bytes) ==
                                        words::bytes(pairs[most_pairs - 1].second.bytes))
    ++tied;
  pairs.resize(std::min(all, most_pairs));
  std::string text = all > most_pairs
                         ? fmt::format("The busiest of {} pairs of {}s.", words::number(all), unit)
                         : fmt::format("All pairs of {}s that send messages.", unit);
  if (tied > 0)
    text += fmt::format(" {} more {} {}, as the last of these does.", words::number(tied),
                        tied == 1 ? "sends" : "send", words::bytes(pairs.back().second.bytes));
  blocks.emplace_back(views::Paragraph{text});
  views::Table table{{"From " + unit, "To " + unit, "Bytes", "Messages"}};
  for (const auto& [ends, volume] : pairs)
    table.rows.push_back({{name(ends.first)},
                          {name(ends.second)},
                          views::bytes_cell(volume.bytes),
                          views::count_cell(volume.messages)});
  blocks.emplace_back(std::move(table));
}

views::Series flight_series(const SizeHistogram& sizes, const std::string& name, Cause cause) {
  views::Series series{name, std::string(views::style_of(cause).colour)};
  for (const SizeClass& size : sizes) {
    if (size.timed == 0) continue;
    const double bytes = static_cast<double>(size.bytes) / static_cast<double>(size.count);
    const double time = seconds(size.flight) / static_cast<double>(size.timed);
    series.points.push_back({bytes, time,
                             fmt::format("{} of about {}: {} each", words::counted(size.timed, "message"),
                                         words::bytes(bytes), words::seconds(time))});
  }
  return series;
}

}  // namespace

std::optional<views::Picture> communication_matrix(const Run& run) {
  if (run.edges.empty()) return std::nullopt;
  const RankRows grouping = rank_rows(run);
  const std::size_t size = grouping.rows.size();
  const std::vector<Volume> volumes = volumes_between(run, grouping);
  const double largest = std::max(std::ranges::max(volumes, {}, &Volume::bytes).bytes, 1.0);
  const double shade_step = shade_step_for(volumes, largest);
  const bool has_tips =
      static_cast<std::size_t>(std::ranges::count_if(volumes, &Volume::messages)) <= most_cells_with_tips;
  const double cell = std::clamp(std::floor(440.0 / static_cast<double>(size)), 3.0, 56.0);

  views::Picture picture{
      fmt::format("Bytes in point-to-point messages. Each row and column is {}, in the order of the hosts.",
                  grouping.unit)};
  std::array<bool, matrix_shades.size()> is_used{};
  for (std::size_t i = 0; i < volumes.size(); ++i) {
    if (volumes[i].messages == 0) continue;
    const std::size_t from = i / size, to = i % size;
    const auto shade = std::min(
        static_cast<std::size_t>(std::log(largest / std::max(volumes[i].bytes, 1.0)) / std::log(shade_step)),
        matrix_shades.size() - 1);
    const auto corner = [&](std::size_t column, std::size_t row) {
      return views::Position{static_cast<double>(column) / static_cast<double>(size),
                             static_cast<double>(row) * cell};
    };
    picture.boxes.push_back({corner(to, from), corner(to + 1, from + 1), matrix_shades[shade]});
    is_used[shade] = true;
    if (!has_tips) continue;
    picture.boxes.back().tip =
        fmt::format("From {} to {}: {} in {}", grouping.rows[from].name, grouping.rows[to].name,
                    words::bytes(volumes[i].bytes), words::counted(volumes[i].messages, "message"));
  }
  for (std::size_t shade = 0; shade < matrix_shades.size(); ++shade) {
    if (is_used[shade])
      picture.legend.push_back({fmt::format("up to {}", words::bytes(largest / std::pow(shade_step, shade))),
                                matrix_shades[shade]});
  }
  if (!grouping.are_whole_hosts && grouping.rows.front().host != grouping.rows.back().host)
    picture.legend.push_back({"Border between hosts", views::fault_colour, views::Pen::thin});
  draw_matrix_axes(picture, run, grouping, cell);
  return picture;
}

std::vector<views::Block> busiest_pairs(const Run& run) {
  const Job& job = *run.job;
  std::vector<std::pair<Pair, Volume>> ranks;
  std::map<Pair, Volume> hosts;
  const std::vector<std::string> labels = host_labels(job);
  for (const Edge& edge : run.edges) {
    if (edge.to >= job.ranks.size()) continue;
    ranks.push_back({{edge.from, edge.to}, {edge.count, static_cast<double>(edge.bytes)}});
    const Pair ends(job.ranks[edge.from].host, job.ranks[edge.to].host);
    if (ends.first == ends.second || !job.has_hosts_of(edge.from, edge.to)) continue;
    hosts[ends].messages += edge.count;
    hosts[ends].bytes += static_cast<double>(edge.bytes);
  }
  std::vector<views::Block> blocks;
  if (!hosts.empty())
    add_busiest(blocks, {hosts.begin(), hosts.end()}, "host",
                [&](std::uint32_t host) { return labels[host]; });
  add_busiest(blocks, std::move(ranks), "rank", [&](Rank rank) {
    return job.hosts_known && !job.ranks[rank].is_missing
               ? fmt::format("{} on {}", rank, labels[job.ranks[rank].host])
               : std::to_string(rank);
  });
  return blocks;
}

std::optional<views::Picture> message_times(const Run& run) {
  const std::vector<views::Series> series = {
      flight_series(run.traffic.local, run.job->hosts_known ? "Within a host" : "Messages",
                    Cause::local_communication),
      flight_series(run.traffic.network, "Between hosts", Cause::network)};
  views::Picture picture = views::chart(series, {"Message size", views::bytes_tick, 4, 2},
                                        {"Mean time", views::seconds_tick, 10, 1.5});
  picture.caption =
      "From the start of the send to the end of the receive, for messages whose receiver was already "
      "waiting.";
  return picture.dots.empty() ? std::nullopt : std::optional(picture);
}

}  // namespace mpiwhy::pictures
