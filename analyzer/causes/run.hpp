#pragma once

// Everything measured about one run, small enough to keep: nothing in it grows with the number of calls.

#include <memory>

#include "analyzer/causes/activity.hpp"
#include "analyzer/replay/critical_path.hpp"
#include "analyzer/replay/link_fit.hpp"
#include "analyzer/values/cause.hpp"

namespace mpiwhy {

// POP's factors, between Init and Finalize; parallel is the product of the other three.
struct Efficiency {
  double parallel = 1, load_balance = 1, serialization = 1, transfer = 1;
};

struct Run {
  std::string name;  // as the user gave it
  std::shared_ptr<const Definitions> definitions;
  std::vector<RankFigures> ranks;  // those that are present, by rank
  std::vector<SiteFigures> sites;  // most time first
  std::vector<Unfinished> unfinished;

  Time start{};                    // the first rank's
  Time wall{};                     // as far as the timeline goes
  Time untraced{};                 // after that
  std::optional<Time> clipped_at;  // since `start`
  CauseSeconds causes;
  Efficiency efficiency;
  std::vector<CriticalWork> critical_work;  // the largest, first

  TrafficTotals traffic;
  std::vector<Edge> edges;  // by sender, then receiver
  LinkFits links;
  ActivityGrid activity;  // empty unless asked for

  Time whole_wall() const { return wall + untraced; }
  bool sampled() const { return causes[Cause::cpu_contention].has_value(); }
  const std::string& host_of(Rank rank) const { return definitions->hosts[definitions->host_of(rank)]; }

  // Over the ranks that are present. `figure` is a member pointer or a function.
  template <typename Figure>
  auto sum(const Figure& figure) const {
    std::remove_cvref_t<std::invoke_result_t<Figure, const RankFigures&>> total{};
    for (const RankFigures& rank : ranks) total += std::invoke(figure, rank);
    return total;
  }
  template <typename Figure>
  double mean_seconds(const Figure& figure) const {
    return seconds(sum(figure)) / static_cast<double>(ranks.size());
  }
};

}  // namespace mpiwhy
