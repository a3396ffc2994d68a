#include "analyzer/excerpt/passes.hpp"

namespace mpiwhy::excerpt {
namespace {

// They fit a sheet of paper.
constexpr std::size_t most_rows = 48, most_rows_of_hosts = 32;

using Group = std::vector<const RankFigures*>;

std::vector<Group> groups_of_hosts(const Run& run) {
  std::vector<Group> hosts = ranks_by_host(run);
  std::erase_if(hosts, [](const Group& ranks) { return ranks.empty(); });
  const std::size_t per_group = (hosts.size() + most_rows_of_hosts - 1) / most_rows_of_hosts;
  std::vector<Group> groups((hosts.size() + per_group - 1) / per_group);
  for (std::size_t i = 0; i < hosts.size(); ++i)
    std::ranges::copy(hosts[i], std::back_inserter(groups[i / per_group]));
  return groups;
}

// Where a group's ranks, in the order of their time outside MPI, are far apart.
struct Split {
  Time distance{};
  std::size_t group = 0, first = 0;
};

std::vector<Split> widest_splits(std::span<const Group> groups, Time least) {
  std::vector<Split> splits;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::size_t i = 1; i < groups[group].size(); ++i) {
      const Time distance = groups[group][i]->compute - groups[group][i - 1]->compute;
      if (distance > least) splits.push_back({distance, group, i});
    }
  }
  std::ranges::stable_sort(splits, std::greater(), &Split::distance);
  splits.resize(std::min(splits.size(), most_rows - groups.size()));
  std::ranges::sort(splits, {}, [](const Split& split) { return std::pair(split.group, split.first); });
  return splits;
}

Excerpt::Row row_of(std::span<const RankFigures* const> by_compute) {
  Excerpt::Row row{.typical = by_compute[by_compute.size() / 2]->rank};
  for (const RankFigures* rank : by_compute) row.ranks.push_back(rank->rank);
  std::ranges::sort(row.ranks);
  return row;
}

}  // namespace

std::vector<Excerpt::Row> rows_of(const Run& run) {
  std::vector<Excerpt::Row> rows;
  if (run.ranks.size() <= most_rows) {
    for (const RankFigures& rank : run.ranks) rows.push_back({{rank.rank}, rank.rank});
    return rows;
  }
  std::vector<Group> groups = groups_of_hosts(run);
  for (Group& group : groups) std::ranges::stable_sort(group, {}, &RankFigures::compute);
  const Time working =
      run.most([](const RankFigures& rank) { return rank.finalize_enter - rank.init_leave; });
  const std::vector<Split> splits = widest_splits(groups, scaled(working, least_finding_share));
  auto split = splits.begin();
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::span ranks(groups[group]);
    const std::ptrdiff_t before = std::ssize(rows);
    std::size_t first = 0;
    for (; split != splits.end() && split->group == group; first = split++->first)
      rows.push_back(row_of(ranks.subspan(first, split->first - first)));
    rows.push_back(row_of(ranks.subspan(first)));
    std::sort(rows.begin() + before, rows.end(),
              [](const Excerpt::Row& a, const Excerpt::Row& b) { return a.ranks[0] < b.ranks[0]; });
  }
  return rows;
}

}  // namespace mpiwhy::excerpt
