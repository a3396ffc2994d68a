#pragma once

// Everything measured about one run, small enough to keep: nothing in it grows with the number of calls.

#include <functional>
#include <memory>

#include "analyzer/model/activity.hpp"
#include "analyzer/model/cause.hpp"
#include "analyzer/model/job.hpp"
#include "analyzer/model/traffic.hpp"

namespace mpiwhy {

// POP's factors, between Init and Finalize; parallel is the product of the other three.
struct Efficiency {
  double parallel = 1, load_balance = 1, serialization = 1, transfer = 1;
};

struct Run {
  std::string name;  // as the user gave it
  std::shared_ptr<const Job> job;
  std::vector<RankFigures> ranks;  // those that are present, by rank
  // Both have the most time first. A site is all the paths with one innermost place, and has the heaviest
  // one's id.
  std::vector<SiteFigures> paths, sites;
  std::vector<Unfinished> unfinished;
  std::set<std::string> unmodelled;  // functions that were called, and whose communication is only timed

  Time start{};                    // the first rank's
  Time wall{};                     // as far as the timeline goes
  Time untraced{};                 // after that
  std::optional<Time> clipped_at;  // since `start`
  CauseSeconds causes;
  Time lost_to_trace_storage{};  // counted under compute, like the recorder's other costs
  Efficiency efficiency;
  std::vector<CriticalWork> critical_work;  // the largest, first

  TrafficTotals traffic;
  std::vector<Edge> edges;  // by sender, then receiver
  LinkFits links;
  ActivityGrid activity;  // empty unless asked for

  Time whole_wall() const { return wall + untraced; }
  bool sampled() const { return causes[Cause::cpu_contention].has_value(); }
  const std::string& host_of(Rank rank) const { return job->host_of(rank).name; }
  const std::string& function_of(Site site) const { return job->functions[site.function]; }

  // Over the ranks that are present. `figure` is a member pointer or a function.
  template <typename Figure>
  auto sum(const Figure& figure) const {
    std::remove_cvref_t<std::invoke_result_t<Figure, const RankFigures&>> total{};
    for (const RankFigures& rank : ranks) total += std::invoke(figure, rank);
    return total;
  }
  template <typename Figure>
  Time most(const Figure& figure) const {
    return std::invoke(figure, *std::ranges::max_element(ranks, {}, figure));
  }
  template <typename Figure>
  double mean_seconds(const Figure& figure) const {
    return seconds(sum(figure)) / static_cast<double>(ranks.size());
  }
};

// Summed over ranks, with the calls made after a timeline's end.
std::map<std::string, FunctionFigures> functions_of(const Run& run);
std::optional<double> communication_ratio(const Run& run);

// The ranks that are present, by host.
std::vector<std::vector<const RankFigures*>> ranks_by_host(const Run& run);
// "2x4" for two hosts with four ranks each; "7 on 2" if they differ; "8" if the hosts are unknown.
std::string layout_of(const Run& run);

}  // namespace mpiwhy
