#include "analyzer/report/stopped_job.hpp"

#include "analyzer/report/detail_sections.hpp"
#include "analyzer/wording/hangs.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy {

using views::Section, views::Table;

namespace {

// With the line that counts the rest.
constexpr std::size_t most_lines = 5;

// So that a row stays on one line.
std::string ranks_in_brief(std::span<const Rank> ranks, bool with_noun) {
  constexpr std::size_t longest = 20;
  const std::string listed = words::ranges(ranks);
  return (!with_noun          ? ""
          : ranks.size() == 1 ? "rank "
                              : "ranks ") +
         (listed.size() <= longest
              ? listed
              : fmt::format("{} and {} more", ranks[0], words::number(ranks.size() - 1)));
}

}  // namespace

std::string state_of(const Report& report) {
  const Run& run = report.run;
  if (const auto& hang = report.hang) {
    return fmt::format("The job {} {} after its start: {}.", run.running ? "stopped advancing" : "hung",
                       phrases::time(run.since_start(hang->standstill.begin)), wording::phrase_of(*hang));
  }
  if (run.running)
    return fmt::format("The job is running, and advances: a rank last communicated {} before this look.",
                       phrases::time(standstill_of(run)));
  if (run.unfinished.empty()) return "";
  const Unfinished& longest = *std::ranges::min_element(run.unfinished, {}, &Unfinished::since);
  return fmt::format("The job did not finish: {} never returned, the first being rank {}'s {} at {}.",
                     words::counted(run.unfinished.size(), "call"), longest.rank,
                     run.function_of(longest.site), phrases::time(run.since_start(longest.since)));
}

// Ranks that are in one place share a row.
Section stopped_job_section(const Report& report) {
  const Run& run = report.run;
  struct Group {
    std::set<Rank> ranks, awaited;
    Time since = Time::max();
    bool any_source = false, has_more = false;
  };
  std::map<std::string, Group> groups;
  std::map<Site, std::string> names;
  const std::vector<Unfinished> waits = last_waits(run.ranks, run.unfinished);
  for (const Unfinished& call : waits) {
    const auto [name, is_new] = names.try_emplace(call.site);
    if (is_new) name->second = phrases::call(run, call.site);
    Group& group = groups[name->second];
    group.ranks.insert(call.rank);
    for (const Rank rank : call.known_awaited()) group.awaited.insert(rank);
    if (call.disagreeing != no_rank) group.awaited.insert(call.disagreeing);
    group.since = std::min(group.since, call.since);
    group.any_source = group.any_source || call.any_source;
    group.has_more = group.has_more || call.awaited_count >= call.awaited.size();
  }
  for (const RankFigures& rank : run.ranks) {
    if (rank.finalized || std::ranges::binary_search(waits, rank.rank, {}, &Unfinished::rank)) continue;
    Group& group = groups[wording::place_outside_mpi(run, rank)];
    group.ranks.insert(rank.rank);
    group.since = std::min(group.since, rank.standstill.since);
  }
  Table table{{"Ranks", "Place", "Since", "Waiting for"},
              {},
              groups.size() <= most_lines ? most_lines : most_lines - 1};
  const std::optional<Hang>& hang = report.hang;
  const auto is_culprit = [&](Rank rank) { return hang && std::ranges::binary_search(hang->ranks, rank); };
  std::vector<const std::pair<const std::string, Group>*> order;
  order.reserve(groups.size());
  for (const auto& entry : groups) order.push_back(&entry);
  // The few that are elsewhere are mostly the cause.
  std::ranges::stable_sort(order, {}, [&](const auto* entry) {
    return std::pair(std::ranges::none_of(entry->second.ranks, is_culprit), entry->second.ranks.size());
  });
  order.resize(std::min(order.size(), most_rows));
  for (const auto* entry : order) {
    const auto& [place, group] = *entry;
    const std::vector<Rank> ranks(group.ranks.begin(), group.ranks.end()),
        awaited(group.awaited.begin(), group.awaited.end());
    const std::string whom = group.any_source                       ? "any rank"
                             : ranks.size() > 1 && awaited == ranks ? "each other"
                             : awaited.empty()
                                 ? std::string(views::unknown_figure)
                                 : ranks_in_brief(awaited, true) + (group.has_more ? ", at least" : "");
    table.rows.push_back({{ranks_in_brief(ranks, false), ranks.size()},
                          {place},
                          views::seconds_cell(seconds(run.since_start(group.since))),
                          {whom}});
  }
  return {run.running ? "Where the ranks are" : "Where the job stopped", {table}};
}

}  // namespace mpiwhy
