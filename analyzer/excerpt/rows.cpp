#include <map>
#include <set>

#include "analyzer/excerpt/passes.hpp"

namespace mpiwhy::excerpt {
namespace {

// They fit a sheet of paper.
constexpr std::size_t most_rows = 48, most_rows_of_hosts = 32, most_odd_ranks = 8;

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

// Those that a finding singles out, and those that got stuck where few others did.
std::vector<Rank> odd_ranks(const Run& run, std::span<const Focus> foci) {
  std::vector<std::vector<Rank>> sets;
  for (const Focus& focus : foci) sets.push_back(focus.ranks);
  std::map<Site, std::vector<Rank>> by_last_call;
  for (const Unfinished& call : run.unfinished) by_last_call[call.site].push_back(call.rank);
  for (const auto& [site, ranks] : by_last_call) sets.push_back(ranks);
  std::set<Rank> odd;
  for (const std::vector<Rank>& ranks : sets) {
    if (ranks.size() <= most_odd_ranks / 2 && odd.size() + ranks.size() <= most_odd_ranks)
      odd.insert(ranks.begin(), ranks.end());
  }
  return {odd.begin(), odd.end()};
}

void set_apart(std::vector<Group>& groups, Rank rank) {
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    const auto found = std::ranges::find(*group, rank, &RankFigures::rank);
    if (found == group->end() || group->size() == 1) continue;
    const Group alone{*found};
    group->erase(found);
    groups.insert(group + 1, alone);
    return;
  }
}

// A group's ranks are in the order of their time outside MPI.
Time range_of(const Group& group) { return group.back()->compute - group.front()->compute; }

// At the widest step between two ranks if that is a clear one, and else in the middle of its range.
Group::const_iterator border_in(const Group& group, Time clear) {
  const auto step_to = [](Group::const_iterator rank) { return rank[0]->compute - rank[-1]->compute; };
  auto widest = group.begin() + 1;
  for (auto next = widest; next != group.end(); ++next)
    widest = step_to(next) > step_to(widest) ? next : widest;
  return step_to(widest) > clear
             ? widest
             : std::ranges::upper_bound(group, group.front()->compute + range_of(group) / 2, {},
                                        &RankFigures::compute);
}

Excerpt::Row row_of(const Group& group) {
  Excerpt::Row row{.typical = group[group.size() / 2]->rank};
  for (const RankFigures* rank : group) row.ranks.push_back(rank->rank);
  std::ranges::sort(row.ranks);
  return row;
}

}  // namespace

std::vector<Excerpt::Row> rows_of(const Run& run, std::span<const Focus> foci) {
  std::vector<Excerpt::Row> rows;
  if (run.ranks.size() <= most_rows) {
    for (const RankFigures& rank : run.ranks) rows.push_back({{rank.rank}, rank.rank});
    return rows;
  }
  std::vector<Group> groups = groups_of_hosts(run);
  for (Group& group : groups) std::ranges::stable_sort(group, {}, &RankFigures::compute);
  for (const Rank rank : odd_ranks(run, foci)) set_apart(groups, rank);
  const Time working =
      run.most([](const RankFigures& rank) { return rank.finalize_enter - rank.init_leave; });
  const Time clear = scaled(working, least_finding_share);
  while (groups.size() < most_rows) {
    const auto widest = std::ranges::max_element(groups, {}, range_of);
    if (range_of(*widest) <= clear) break;
    const Group upper(border_in(*widest, clear), widest->cend());
    widest->resize(widest->size() - upper.size());
    groups.insert(widest + 1, upper);
  }
  std::ranges::transform(groups, std::back_inserter(rows), row_of);
  std::ranges::sort(rows, {}, [&](const Excerpt::Row& row) {
    return std::pair(run.job->ranks[row.ranks[0]].host, row.ranks[0]);
  });
  return rows;
}

}  // namespace mpiwhy::excerpt
