#pragma once

// Everything measured about one run, small enough to keep: nothing in it grows with the number of calls.

#include <functional>
#include <memory>

#include "analyzer/model/cause.hpp"
#include "analyzer/model/course.hpp"
#include "analyzer/model/fabric.hpp"
#include "analyzer/model/job.hpp"
#include "analyzer/model/places.hpp"
#include "analyzer/model/rank_state.hpp"

namespace mpiwhy {

struct Excerpt;

// POP's factors, between Init and Finalize; parallel is the product of the other three.
struct Efficiency {
  double parallel = 1, load_balance = 1, serialization = 1, transfer = 1;
};

// Of a run that is scaled up from windows.
struct Estimate {
  std::size_t windows = 0;
  double covered = 0;  // their share of the time
  Time usual_length{};
  // The share of the time in MPI that they show, less the share that all calls had; where that can be told.
  std::optional<double> error;
};

struct Run {
  std::string name;  // as the user gave it
  std::shared_ptr<const Job> job;
  std::vector<RankFigures> ranks;  // those that are present, by rank
  // Both have the most time first. A site is the paths that its callers do not tell apart, and has the
  // heaviest one's id.
  std::vector<SiteFigures> paths, sites;
  std::map<Site, std::uint32_t> told_apart_by;  // by path: the place, where a wrapper serves several sites
  Profile profile;
  Places places;
  std::vector<FileShare> files;  // those that cost most, first
  std::vector<Gpu> gpus;         // by host
  std::vector<Kernel> kernels;   // the largest of all ranks, first
  std::vector<Unfinished> unfinished;
  std::set<std::string> unmodelled;  // functions that were called, and whose communication is only timed

  Time start{};                    // the first rank's
  std::optional<Time> launch;      // in the launcher, before that
  Time wall{};                     // as far as the timeline goes
  Time untraced{};                 // after that
  std::optional<Time> clipped_at;  // since `start`
  std::optional<Time> part_from;   // set for a part of the run: from the whole run's start to `start`
  std::optional<Estimate> estimate;
  bool running = false;
  CauseSeconds causes;
  Course course;
  // Both count under compute. The second is unknown if the recorder's cost was not taken out.
  Time lost_to_trace_storage{};
  std::optional<Time> lost_to_recorder;
  Efficiency efficiency;
  std::vector<CriticalWork> critical_work;  // the largest, first

  TrafficTotals traffic;
  std::vector<Edge> edges;  // by sender, then receiver
  LinkFits links;
  Fabric fabric;
  std::shared_ptr<const Excerpt> excerpt;  // null unless asked for

  Time since_start(Time time) const { return time - start + part_from.value_or(Time{}); }
  Time whole_wall() const { return wall + untraced; }
  bool sampled() const { return causes[Cause::cpu_contention].has_value(); }
  bool has_profile() const { return !profile.functions.empty(); }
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
inline bool is_file_call(const Run& run, const SiteFigures& site) {
  return run.function_of(site.site).starts_with("MPI_File_");
}
SiteFigures file_calls_of(const Run& run);
// A rank's time outside MPI and inside it, as it would have been without the recorder.
Time own_compute(const RankFigures& rank);
Time own_communication(const Run& run, const RankFigures& rank);
double mean_communication(const Run& run);
std::optional<double> communication_ratio(const Run& run);
std::size_t gpus_in_use(const Run& run);
// The part of the cause `compute` that is the recorder's, and the part that is the program's.
inline double recording_of(const Run& run) {
  return seconds(run.lost_to_trace_storage + run.lost_to_recorder.value_or(Time{}));
}
inline double computing_of(const Run& run) {
  return std::max(run.causes.or_zero(Cause::compute) - recording_of(run), 0.0);
}
// The time in the launcher if it is worth a finding, or else 0.
Time long_launch(const Run& run);

// A function over all ranks. Its `seconds` are the mean.
struct FunctionSpread : CodeShare {
  const Place* place = nullptr;
  double most = 0;
};
// Of those with a part of `figure`, most first. The mean is over `ranks`, which are sorted; by default all.
std::vector<FunctionSpread> code_of(const Run& run,
                                    const std::function<Time(const CodeTime&)>& figure = &CodeTime::time,
                                    std::span<const Rank> ranks = {});
// The mean rank's seconds.
std::map<CodeKind, double> code_by_kind(const Run& run);

// The ranks that are present, by host.
std::vector<std::vector<const RankFigures*>> ranks_by_host(const Run& run);
// "2x4" for two hosts with four ranks each; "7 on 2" if they differ; "8" if the hosts are unknown.
// "2x4x3" if each rank has three threads at work.
std::string layout_of(const Run& run);

}  // namespace mpiwhy
