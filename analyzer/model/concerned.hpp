#pragma once

// The ranks and call sites that have most of a figure.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Less than a third of the largest is the tail that every job has, and is not named.
inline bool is_notable(Time part, Time most) { return 3 * part >= most; }

struct Concerned {
  std::vector<Rank> ranks;  // with a notable share
  const RankFigures* worst = nullptr;
  Time most{};
};

inline Concerned concerned(const Run& run, const std::function<Time(const RankFigures&)>& figure) {
  Concerned result{.worst = &*std::ranges::max_element(run.ranks, {}, figure)};
  result.most = figure(*result.worst);
  for (const RankFigures& rank : run.ranks) {
    if (is_notable(figure(rank), result.most)) result.ranks.push_back(rank.rank);
  }
  return result;
}

inline Concerned concerned_by(const Run& run, Time Transfers::*kind) {
  return concerned(run, [&](const RankFigures& rank) { return rank.transfers.*kind; });
}

// Of at least one entry.
template <typename Key>
const Key& largest_in(const std::map<Key, Time>& times) {
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

// Null if no site has any.
inline const SiteFigures* top_site(const Run& run, const std::function<Time(const SiteFigures&)>& figure) {
  const auto top = std::ranges::max_element(run.sites, {}, figure);
  return top != run.sites.end() && figure(*top) > Time{} ? &*top : nullptr;
}

}  // namespace mpiwhy
