#include <fmt/format.h>

#include <map>

#include "analyzer/findings/setup.hpp"
#include "analyzer/pictures/chart.hpp"
#include "analyzer/pictures/rank_rows.hpp"
#include "analyzer/pictures/run_pictures.hpp"
#include "analyzer/values/words.hpp"
#include "analyzer/views/cause_style.hpp"

namespace mpiwhy::pictures {
namespace {

constexpr std::size_t most_cpus_drawn = 1024;
constexpr std::size_t most_cpu_rows = 16;
constexpr std::size_t most_numbered_cells = 16;
constexpr const char* empty_colour = "#eef1f4";
constexpr const char* occupied_colour = "#9ecae1";

struct HostCpus {
  std::string host;
  std::vector<std::vector<Rank>> ranks;  // by CPU
  std::size_t hosts_alike = 1;
};

// Without scheduler samples, only a binding to one CPU tells.
std::optional<std::uint32_t> usual_cpu_of(const Run& run, const RankFigures& rank) {
  if (rank.sampled) return rank.scheduling.usual_cpu;
  const auto allowed = cpus_of(run, rank.rank);
  return allowed.size() == 1 ? std::optional(allowed[0]) : std::nullopt;
}

// Where there are too many hosts to draw, those with as many ranks on each CPU share a row.
std::vector<HostCpus> cpus_by_host(const Run& run) {
  std::vector<HostCpus> rows;
  std::map<std::vector<std::size_t>, std::size_t> row_of_pattern;
  const auto hosts = ranks_by_host(run);
  for (const auto& ranks : hosts) {
    HostCpus row;
    for (const RankFigures* rank : ranks) {
      const auto cpu = usual_cpu_of(run, *rank);
      if (!cpu || *cpu >= most_cpus_drawn) continue;
      const double online = std::clamp<double>(
          run.definitions->number(rank->rank, property::host_cpus).value_or(0), *cpu + 1, most_cpus_drawn);
      row.host = run.host_of(rank->rank);
      row.ranks.resize(std::max(row.ranks.size(), static_cast<std::size_t>(online)));
      row.ranks[*cpu].push_back(rank->rank);
    }
    if (row.ranks.empty()) continue;
    std::vector<std::size_t> pattern(row.ranks.size());
    std::ranges::transform(row.ranks, pattern.begin(), [](const auto& sharing) { return sharing.size(); });
    const auto [known, is_new] = row_of_pattern.emplace(pattern, rows.size());
    if (is_new || hosts.size() <= most_cpu_rows) {
      rows.push_back(std::move(row));
    } else {
      ++rows[known->second].hosts_alike;
    }
  }
  return rows;
}

std::size_t most_on_one_cpu(const HostCpus& host) {
  return std::ranges::max_element(host.ranks, {}, [](const auto& ranks) { return ranks.size(); })->size();
}

// One run's half of the picture of rank maps: a row per host, a column per rank, both merged in a large job.
void draw_rank_map(views::Picture& picture, const Run& run, const char* side, double left,
                   std::size_t hosts_per_row, double height) {
  constexpr double width = 0.46, top = 24;
  constexpr std::size_t most_columns = 64;
  const std::size_t ranks = run.definitions->ranks.size(), columns = std::min(ranks, most_columns);
  const std::size_t rows = (run.definitions->hosts.size() + hosts_per_row - 1) / hosts_per_row;
  const auto x_of = [&](double column) { return left + width * column / static_cast<double>(columns); };
  const auto y_of = [&](std::size_t row) { return top + static_cast<double>(row) * height; };
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Rank>> cells;
  for (const RankFigures& rank : run.ranks)
    cells[{run.definitions->host_of(rank.rank) / hosts_per_row, rank.rank * columns / ranks}].push_back(
        rank.rank);
  for (std::size_t row = 0; row < rows; ++row)
    picture.boxes.push_back({{left, y_of(row)}, {left + width, y_of(row + 1) - 2}, empty_colour});
  for (const auto& [cell, members] : cells) {
    const auto column = static_cast<double>(cell.second);
    picture.boxes.push_back(
        {{x_of(column), y_of(cell.first)},
         {x_of(column + 1), y_of(cell.first + 1) - 2},
         occupied_colour,
         fmt::format("{} on {}", words::capitalized(words::ranks(members)), run.host_of(members[0]))});
    if (ranks <= most_numbered_cells)
      picture.labels.push_back(
          {{x_of(column + 0.5), y_of(cell.first) + height / 2 - 1}, std::to_string(members[0])});
  }
  const std::string crossing = words::bytes(static_cast<double>(totals_of(run.traffic.network).bytes));
  picture.labels.push_back(
      {{left + width / 2, 8}, run.edges.empty() ? side : fmt::format("{}: {} cross", side, crossing)});
  picture.height = std::max(picture.height, y_of(rows));
}

}  // namespace

std::optional<views::Picture> cpu_map(const Run& run) {
  std::vector<HostCpus> hosts = cpus_by_host(run);
  if (hosts.empty()) return std::nullopt;
  views::Picture picture{"The CPU that each rank ran on most.", "CPU"};
  if (hosts.size() > most_cpu_rows) {
    std::ranges::stable_sort(hosts, std::greater(), most_on_one_cpu);
    hosts.resize(most_cpu_rows);
    picture.caption += fmt::format(" Only the {} most crowded layouts are drawn.", most_cpu_rows);
  }
  std::size_t cpus = 0;
  for (const HostCpus& host : hosts) cpus = std::max(cpus, host.ranks.size());
  constexpr double height = 26;
  const std::string shared_colour(views::style_of(Cause::cpu_contention).colour);
  const auto x_of = [&](double cpu) { return cpu / static_cast<double>(cpus); };
  double top = 0;
  for (const HostCpus& host : hosts) {
    const std::string alike = host.hosts_alike > 1 ? fmt::format(" +{}", host.hosts_alike - 1) : "";
    picture.labels.push_back(
        {{0, top + height / 2}, views::short_label(host.host) + alike, views::Side::left});
    for (std::uint32_t cpu = 0; cpu < host.ranks.size(); ++cpu) {
      const std::vector<Rank>& ranks = host.ranks[cpu];
      picture.boxes.push_back({{x_of(cpu), top},
                               {x_of(cpu + (cpus > 128  ? 1
                                            : cpus > 16 ? 0.85
                                                        : 0.96)),
                                top + height},
                               ranks.empty()       ? empty_colour
                               : ranks.size() == 1 ? occupied_colour
                                                   : shared_colour,
                               ranks.empty() ? "" : fmt::format("CPU {}: {}", cpu, words::ranks(ranks))});
      if (ranks.empty() || cpus > most_numbered_cells) continue;
      const bool has_room = cpus <= 4 && words::ranks(ranks).size() * cpus <= 40;
      const std::string text = has_room            ? words::ranks(ranks)
                               : ranks.size() == 1 ? std::to_string(ranks[0])
                                                   : fmt::format("{}x", ranks.size());
      picture.labels.push_back({{x_of(cpu + 0.48), top + height / 2}, text});
    }
    top += height + 4;
  }
  for (std::uint32_t cpu = 0; cpu < cpus; cpu += std::bit_ceil((cpus + 7) / 8))
    picture.labels.push_back({{x_of(cpu + 0.48), top + 8}, std::to_string(cpu)});
  if (std::ranges::any_of(hosts, [](const HostCpus& host) { return host.hosts_alike > 1; }))
    picture.caption += " \"+N\" counts other hosts with the same layout.";
  picture.height = top + 18;
  picture.greatest_width = 130.0 * static_cast<double>(cpus);
  picture.legend = {
      {"One rank", occupied_colour}, {"Several ranks", shared_colour}, {"No rank", empty_colour}};
  return picture;
}

std::optional<views::Picture> rank_maps(const Run& a, const Run& b) {
  constexpr std::size_t most_rows = 48;
  if (!a.definitions->hosts_known || !b.definitions->hosts_known) return std::nullopt;
  const std::size_t hosts = std::max(a.definitions->hosts.size(), b.definitions->hosts.size());
  const std::size_t per_row = (hosts + most_rows - 1) / most_rows, rows = (hosts + per_row - 1) / per_row;
  const double height = row_height(rows);
  views::Picture picture{"Which ranks were on which host.", "Ranks, in rising order"};
  if (!a.edges.empty() || !b.edges.empty())
    picture.caption += " Above each map are the point-to-point bytes that cross the network.";
  draw_rank_map(picture, a, "A", 0, per_row, height);
  draw_rank_map(picture, b, "B", 0.54, per_row, height);
  const bool same_hosts = a.definitions->hosts == b.definitions->hosts;
  for (std::size_t row = 0; row < rows; row += label_stride(height)) {
    const std::string name = same_hosts ? views::short_label(a.definitions->hosts[row * per_row])
                                        : fmt::format("host {}", row * per_row + 1);
    picture.labels.push_back(
        {{0, 24 + (static_cast<double>(row) + 0.5) * height - 1}, name, views::Side::left});
  }
  return picture;
}

}  // namespace mpiwhy::pictures
