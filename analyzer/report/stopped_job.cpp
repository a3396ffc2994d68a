#include "analyzer/report/stopped_job.hpp"

#include "analyzer/report/detail_sections.hpp"
#include "analyzer/wording/hangs.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy {

using views::Cell, views::Section, views::Table;

std::string state_of(const Report& report) {
  const Run& run = report.run;
  if (const auto& hang = report.hang) {
    const auto [evidence, advice] = wording::sentences_for(run, *hang);
    return fmt::format("The job {} for {}. {} {} ", run.running ? "has not advanced" : "hung",
                       phrases::time(hang->lasted), evidence, advice);
  }
  if (run.running)
    return fmt::format("The job is running, and advances: a rank last communicated {} before this look. ",
                       phrases::time(standstill_of(run)));
  if (run.unfinished.empty()) return "";
  const Unfinished& longest = *std::ranges::min_element(run.unfinished, {}, &Unfinished::since);
  return fmt::format("The job did not finish: {} never returned, the first being rank {}'s {} at {}. ",
                     words::counted(run.unfinished.size(), "call"), longest.rank,
                     run.function_of(longest.site), phrases::time(run.since_start(longest.since)));
}

// Ranks that are in one place share a row.
Section stopped_job_section(const Run& run) {
  struct Group {
    std::set<Rank> ranks, awaited;
    Time since = Time::max();
    bool any_source = false, has_more = false;
  };
  std::map<std::string, Group> groups;
  std::map<Site, std::string> names;
  for (const Unfinished& call : run.unfinished) {
    const auto [name, is_new] = names.try_emplace(call.site);
    if (is_new) name->second = phrases::call(run, call.site);
    Group& group = groups[name->second];
    group.ranks.insert(call.rank);
    for (const Rank rank : call.known_awaited()) group.awaited.insert(rank);
    group.since = std::min(group.since, call.since);
    group.any_source = group.any_source || call.any_source;
    group.has_more = group.has_more || call.awaited_count >= call.awaited.size();
  }
  for (const RankFigures& rank : run.ranks) {
    if (rank.finalized || std::ranges::binary_search(run.unfinished, rank.rank, {}, &Unfinished::rank))
      continue;
    Group& group = groups[wording::place_outside_mpi(run, rank)];
    group.ranks.insert(rank.rank);
    group.since = std::min(group.since, rank.standstill.since);
  }
  Table table{{"Ranks", "Place", "Since", "Waiting for"}};
  for (const auto& [place, group] : groups) {
    const std::vector<Rank> ranks(group.ranks.begin(), group.ranks.end()),
        awaited(group.awaited.begin(), group.awaited.end());
    const std::string whom = group.any_source  ? "any rank"
                             : awaited.empty() ? std::string(views::unknown_figure)
                                               : words::ranks(awaited) + (group.has_more ? ", at least" : "");
    table.rows.push_back({{words::ranges(ranks), ranks.size()},
                          {place},
                          views::seconds_cell(seconds(run.since_start(group.since))),
                          {whom}});
  }
  // The few that are elsewhere are mostly the cause.
  std::ranges::stable_sort(table.rows, {}, [](const std::vector<Cell>& row) { return row[0].value; });
  table.rows.resize(std::min(table.rows.size(), most_rows));
  return {run.running ? "Where the ranks are" : "Where the job stopped", {table}};
}

}  // namespace mpiwhy
