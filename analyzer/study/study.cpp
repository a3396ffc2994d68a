#include "analyzer/study/study.hpp"

#include <map>

#include "analyzer/excerpt/excerpt.hpp"
#include "analyzer/matching/passes.hpp"
#include "analyzer/places/locating.hpp"
#include "analyzer/profile/file_shares.hpp"
#include "analyzer/profile/passes.hpp"
#include "analyzer/replay/call_loops.hpp"
#include "analyzer/timelines/block.hpp"
#include "analyzer/timelines/function_kind.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t most_critical_entries = 20;

Definitions read_everywhere(const std::string& trace, Exchange& exchange) {
  Definitions definitions;
  all_or_none(exchange, [&] { definitions = formats::otf2::read_definitions(trace); });
  return definitions;
}

template <typename... Items>
void release(Block& block, std::vector<Items> Timeline::*... lists) {
  block.for_each_rank(
      [&](Timeline& timeline, SiteTable&) { ((timeline.*lists = std::vector<Items>()), ...); });
}

// Adds up those with one key under the first of them. Most time first.
template <typename Key>
std::vector<SiteFigures> merged(const std::vector<SiteFigures>& parts, const Key& key_of) {
  std::map<Site, SiteFigures> by_key;
  for (const SiteFigures& part : parts)
    by_key.try_emplace(key_of(part.site), SiteFigures{part.site}).first->second += part;
  std::vector<SiteFigures> sites;
  sites.reserve(by_key.size());
  for (const auto& [key, figures] : by_key) sites.push_back(figures);
  std::ranges::stable_sort(sites, std::greater(), &SiteFigures::time);
  return sites;
}

// A pair comes twice if its receiver saw messages that its sender did not record.
std::vector<Edge> merged(std::vector<Edge> parts) {
  std::ranges::sort(parts, {}, [](const Edge& edge) { return std::pair(edge.from, edge.to); });
  std::vector<Edge> edges;
  for (const Edge& part : parts) {
    if (edges.empty() || edges.back().from != part.from || edges.back().to != part.to) {
      edges.push_back({part.from, part.to});
    }
    edges.back().count += part.count;
    edges.back().bytes += part.bytes;
  }
  return edges;
}

std::vector<CriticalWork> largest(std::vector<CriticalWork> work) {
  std::ranges::stable_sort(work, std::greater(), &CriticalWork::time);
  work.resize(std::min(work.size(), most_critical_entries));
  return work;
}

std::optional<Time> launch_of(const Run& run) {
  std::optional<Time> launch;
  for (const RankFigures& rank : run.ranks) {
    if (const auto since = run.job->ranks[rank.rank].since_launch)
      launch = std::clamp(*since - (rank.start - run.start), Time{}, launch.value_or(Time::max()));
  }
  return launch;
}

void gather_ranks(Block& block, Run& run) {
  std::vector<RankFigures> ranks;
  ranks.reserve(block.timelines.size());
  std::vector<Unfinished> unfinished;
  for (const Timeline& timeline : block.timelines) {
    if (timeline.figures.present) ranks.push_back(timeline.figures);
    unfinished.insert(unfinished.end(), timeline.unfinished.begin(), timeline.unfinished.end());
  }
  run.ranks = gather(block.exchange, std::move(ranks));
  run.unfinished = gather(block.exchange, std::move(unfinished));
}

std::vector<FileCalls> gather_file_calls(Block& block) {
  std::vector<FileCalls> all;
  for (const Timeline& timeline : block.timelines) {
    for (const auto& [name, calls] : timeline.files) all.push_back(calls);
  }
  return gather(block.exchange, std::move(all));
}

}  // namespace

Study::Study(const std::string& trace, Exchange& exchange, StudyOptions options)
    : name_(options.name.value_or(trace)),
      options_(std::move(options)),
      definitions_(read_everywhere(trace, exchange)),
      job_(std::make_shared<Job>(job_in(definitions_))),
      block_(definitions_, *job_, exchange, options_.progress, options_.selection),
      graph_(block_, options_.keep_transfers) {
  if (options_.progress) options_.progress("Matching", 0);
  traffic_.local.slices = slices_for(block_, false);
  traffic_.network.slices = slices_for(block_, true);
  match_messages(graph_, traffic_);
  if (!options_.foci_of) release(block_, &Timeline::sends, &Timeline::receives);
  if (options_.progress) options_.progress("Matching", 0.5);
  match_collectives(graph_, traffic_);
  if (!options_.foci_of) release(block_, &Timeline::collectives);
  stop_where_stuck(graph_);
  graph_.seal();
  links_ = fit_links(block_, traffic_, fabric_);
  charge_contention(graph_, traffic_, links_);
  find_unprogressed(block_, links_);
  step_ = find_step(block_);
  // `predict` needs the calls' true durations, and weighs the windows itself.
  if (has_gaps() && !options_.keep_transfers) {
    turns_ = study_turns(graph_, true);
    factors_ = stretch_windows(graph_);
  }
  charge_recorder_cost(block_, factors_.has_value());
  const std::vector<Direction> directions = directions_of(*job_);
  block_.for_each_rank([&](Timeline& timeline, SiteTable& sites) {
    tally(timeline, sites);
    find_call_loops(timeline, directions, sites);
  });
}

Run Study::measure() {
  Exchange& exchange = block_.exchange;
  const Extent extent = extent_of(block_);
  if (extent.ranks == 0) throw formats::InputError(definitions_.anchor, "the trace has no events");
  Run run{.name = name_, .job = job_, .start = extent.start, .wall = extent.end - extent.start};
  run.running = options_.selection.running;
  if (block_.asked) run.part_from = std::max(run.start, Time{});
  if (block_.clipped_at && block_.asked.value_or(Interval{{}, Time::max()}).end > *block_.clipped_at) {
    run.clipped_at = *block_.clipped_at - run.start;
    run.untraced = std::max(block_.end_before_clipping - extent.end, Time{});
  }
  run.paths = merged(all_gather(exchange, merged(block_.sites(), std::identity())), std::identity());
  const double file_weight = weight_of_file_calls(run);
  // A thread's gaps may all lie past the end of another's timeline.
  if (factors_ || (job_->is_long && block_.clipped_at && !block_.asked && !has_gaps())) {
    scale_up_paths(run.paths, block_, factors_.value_or(ScaleFactors{1, 1}));
    run.paths = merged(run.paths, std::identity());
  }
  SiteGroups groups = group_into_sites(*job_, run.paths);
  run.sites = merged(run.paths, [&](Site path) { return groups.site_of_path.at(path); });
  CriticalPath critical;
  const std::vector<Time> borders = slice_borders(extent);
  const std::vector<Stage> stages = price_causes(graph_, extent, borders, options_.progress, run, [&] {
    critical = follow_critical_path(graph_, groups, options_.foci_of != nullptr);
  });
  run.critical_work = largest(gather(exchange, largest(critical.work)));
  run.profile = profile_of(block_, extent, critical.times);
  find_gpus(block_, run);
  find_periods(block_, borders, stages, run);
  run.course.step = step_;
  // Less is no finding, even where two runs are compared.
  const auto matters = [&](Cause cause) {
    return run.causes.or_zero(cause) >= least_finding_share / 2 * seconds(run.wall);
  };
  run.course.turns = factors_ || !(matters(Cause::serialization) || matters(Cause::imbalance))
                         ? turns_
                         : study_turns(graph_, matters(Cause::serialization), stages.back().progress.back());

  gather_ranks(block_, run);
  std::erase_if(run.unfinished,
                [&](const Unfinished& call) { return block_.asked && call.since >= block_.asked->end; });
  run.told_apart_by = std::move(groups.told_apart_by);
  if (run.part_from.value_or(Time{}) == Time{}) run.launch = launch_of(run);
  run.unmodelled = job_->unmodelled_functions;
  for (const SiteFigures& site : run.sites) {
    const FunctionKind kind = kind_of(run.function_of(site.site));
    if (kind == FunctionKind::unmodelled || kind == FunctionKind::window_lock)
      run.unmodelled.insert(run.function_of(site.site));
  }
  run.edges = merged(gather(exchange, std::move(traffic_.edges)));
  for (const TrafficTotals& totals : gather(exchange, std::vector{traffic_.totals})) run.traffic += totals;
  run.links = links_;
  run.fabric = std::move(fabric_);
  if (factors_ && exchange.self() == 0) scale_up_counts(run, block_, *factors_);
  for (const Edge& edge : run.edges) {
    const std::uint32_t from = job_->ranks[edge.from].host, to = job_->ranks[edge.to].host;
    if (from == to || !job_->has_hosts_of(edge.from, edge.to)) continue;
    run.fabric.hosts[from].messages.sent += edge.bytes;
    run.fabric.hosts[to].messages.received += edge.bytes;
  }
  critical.times = gather(exchange, std::move(critical.times));
  critical.stalls = gather(exchange, std::move(critical.stalls));
  const std::vector<FileCalls> file_calls = gather_file_calls(block_);
  if (exchange.self() == 0) {
    run.places = places_of(run, std::move(critical.times), critical.stalls);
    run.files = file_shares_of(run, file_calls, definitions_.strings, file_weight);
  }
  if (options_.foci_of)
    run.excerpt = std::make_shared<Excerpt>(
        excerpt_of(graph_, run, exchange.self() == 0 ? options_.foci_of(run) : std::vector<Focus>()));
  return run;
}

Run measure_trace(const std::string& trace, const StudyOptions& options) {
  SoleWorker worker;
  return Study(trace, worker, options).measure();
}

}  // namespace mpiwhy
