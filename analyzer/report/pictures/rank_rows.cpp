#include "analyzer/report/pictures/rank_rows.hpp"

#include <cmath>

#include "analyzer/model/words.hpp"
#include "analyzer/views/axis.hpp"

namespace mpiwhy::pictures {
namespace {

constexpr std::size_t most_rank_rows = 64;
constexpr std::size_t most_host_rows = 128;
constexpr std::size_t fewest_host_rows = 17;

std::size_t rounded_up(std::size_t dividend, std::size_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

RankRows rows_of_hosts(const Run& run, const std::vector<std::vector<const RankFigures*>>& hosts) {
  const std::size_t per_row = rounded_up(hosts.size(), most_host_rows);
  const std::vector<std::string> labels = host_labels(*run.job);
  RankRows result{{}, true, per_row == 1 ? "one host" : fmt::format("{} hosts", per_row)};
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const Rank first = hosts[i].front()->rank;
    const std::string& host = run.host_of(first);
    if (i % per_row == 0)
      result.rows.push_back({{}, run.job->ranks[first].host, labels[run.job->ranks[first].host], host});
    RankRow& row = result.rows.back();
    row.ranks.insert(row.ranks.end(), hosts[i].begin(), hosts[i].end());
    if (i % per_row != 0) row.name = fmt::format("{} to {}", run.host_of(row.ranks.front()->rank), host);
  }
  return result;
}

}  // namespace

std::vector<std::string> host_labels(const Job& job) {
  constexpr std::size_t short_enough = 12;
  constexpr std::string_view separators = ".-_";
  std::vector<std::string> labels;
  for (const Host& host : job.hosts) labels.push_back(host.name);
  const auto are_long = [&] {
    return std::ranges::any_of(labels, [](const std::string& label) { return label.size() > short_enough; });
  };
  // Removes `part` from the same end of all, if they all have it and more.
  const auto remove = [&](const std::string& part, bool at_end) {
    const auto has_it = [&](const std::string& label) {
      return label != part && (at_end ? label.ends_with(part) : label.starts_with(part));
    };
    if (part.empty() || !std::ranges::all_of(labels, has_it)) return false;
    for (std::string& label : labels) label.erase(at_end ? label.size() - part.size() : 0, part.size());
    return true;
  };
  if (!are_long()) return labels;
  // A lone host shares all of its name with itself, and loses only its domain.
  const std::string_view ends = labels.size() == 1 ? "." : separators;
  while (remove(labels[0].substr(std::min(labels[0].find_last_of(ends), labels[0].size())), true)) {
  }
  while (labels.size() > 1 && are_long() &&
         remove(labels[0].substr(0, labels[0].find_first_of(separators) + 1), false)) {
  }
  std::ranges::transform(labels, labels.begin(), views::short_label);
  return labels;
}

RankRows rank_rows(const Run& run) {
  auto hosts = ranks_by_host(run);
  std::erase_if(hosts, [](const auto& ranks) { return ranks.empty(); });
  if (run.ranks.size() > most_rank_rows && hosts.size() >= fewest_host_rows) return rows_of_hosts(run, hosts);
  const std::size_t per_row = std::max<std::size_t>(rounded_up(run.ranks.size(), most_rank_rows), 1);
  RankRows result{{}, false, per_row == 1 ? "one rank" : fmt::format("up to {} ranks", per_row)};
  for (const auto& ranks : hosts) {
    for (std::size_t i = 0; i < ranks.size(); i += per_row) {
      const auto members = std::span(ranks).subspan(i, std::min(per_row, ranks.size() - i));
      std::vector<Rank> numbers;
      for (const RankFigures* rank : members) numbers.push_back(rank->rank);
      result.rows.push_back({{members.begin(), members.end()},
                             run.job->ranks[numbers[0]].host,
                             std::to_string(numbers[0]),
                             words::ranks(numbers)});
    }
  }
  return result;
}

double row_height(std::size_t rows) {
  return std::clamp(std::floor(400.0 / static_cast<double>(rows)), 3.0, 26.0);
}

std::size_t label_stride(double row_height) {
  constexpr double line_height = 14;
  return std::bit_ceil(static_cast<std::size_t>(std::ceil(line_height / row_height)));
}

}  // namespace mpiwhy::pictures
