#include <map>

#include "analyzer/model/run.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/report/pictures/pictures.hpp"
#include "analyzer/report/pictures/rank_rows.hpp"
#include "analyzer/views/cause_style.hpp"
#include "analyzer/views/chart.hpp"

namespace mpiwhy::pictures {
namespace {

constexpr std::size_t most_cpus_drawn = 1024;
constexpr std::size_t most_cpu_rows = 16;
constexpr std::size_t most_numbered_cells = 16;

struct HostCpus {
  std::string host;
  std::vector<std::vector<Rank>> ranks;  // by CPU
  std::size_t hosts_alike = 1;
  bool is_shared = false;
};

// Without scheduler samples, only a binding to one CPU tells.
std::optional<std::uint32_t> usual_cpu_of(const Run& run, const RankFigures& rank) {
  if (rank.scheduling.usual_cpu) return rank.scheduling.usual_cpu;
  const auto& binding = run.job->ranks[rank.rank].binding;
  return binding && binding->cpus.size() == 1 ? std::optional(binding->cpus[0]) : std::nullopt;
}

// Where there are too many hosts to draw, those with as many ranks on each CPU share a row.
std::vector<HostCpus> cpus_by_host(const Run& run) {
  const std::vector<std::string> labels = host_labels(*run.job);
  std::vector<HostCpus> rows;
  std::map<std::vector<std::size_t>, std::size_t> row_of_pattern;
  // Hosts that share a kernel share its CPUs.
  std::map<std::uint32_t, std::vector<const RankFigures*>> hosts;
  for (const RankFigures& rank : run.ranks) hosts[run.job->host_of(rank.rank).machine].push_back(&rank);
  for (const auto& [machine, ranks] : hosts) {
    const auto host_of = [&](const RankFigures* rank) { return run.job->ranks[rank->rank].host; };
    HostCpus row{labels[host_of(ranks[0])]};
    const auto is_elsewhere = [&, first = ranks[0]](const RankFigures* rank) {
      return host_of(rank) != host_of(first);
    };
    if (const auto other = std::find_if(ranks.rbegin(), ranks.rend(), is_elsewhere); other != ranks.rend()) {
      row.host += " = " + labels[host_of(*other)];
      row.is_shared = true;
    }
    for (const RankFigures* rank : ranks) {
      const auto cpu = usual_cpu_of(run, *rank);
      if (!cpu || *cpu >= most_cpus_drawn) continue;
      const double online =
          std::clamp<double>(run.job->host_of(rank->rank).cpus.value_or(0), *cpu + 1, most_cpus_drawn);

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
                               ranks.empty()       ? views::empty_colour
                               : ranks.size() == 1 ? views::occupied_colour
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
  if (std::ranges::any_of(hosts, &HostCpus::is_shared))
    picture.caption += " Hosts that are one machine share its CPUs, and a row.";
  picture.height = top + 18;
  picture.greatest_width = 130.0 * static_cast<double>(cpus);
  picture.legend = {{"One rank", views::occupied_colour},
                    {"Several ranks", shared_colour},
                    {"No rank", views::empty_colour}};
  return picture;
}

}  // namespace mpiwhy::pictures
