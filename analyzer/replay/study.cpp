#include "analyzer/replay/study.hpp"

#include <map>

#include "analyzer/replay/passes.hpp"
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

void gather_ranks(Block& block, Run& run) {
  std::vector<RankFigures> ranks;
  std::vector<Unfinished> unfinished;
  for (const Timeline& timeline : block.timelines) {
    if (timeline.figures.present) ranks.push_back(timeline.figures);
    unfinished.insert(unfinished.end(), timeline.unfinished.begin(), timeline.unfinished.end());
  }
  run.ranks = gather(block.exchange, std::move(ranks));
  run.unfinished = gather(block.exchange, std::move(unfinished));
}

}  // namespace

Study::Study(const std::string& trace, Exchange& exchange, StudyOptions options)
    : name_(trace),
      options_(std::move(options)),
      definitions_(read_everywhere(trace, exchange)),
      job_(std::make_shared<Job>(job_in(definitions_))),
      block_(definitions_, *job_, exchange, options_.progress),
      graph_(block_, options_.keep_transfers) {
  if (options_.progress) options_.progress("Matching", 0);

  match_messages(graph_, traffic_);
  if (options_.progress) options_.progress("Matching", 0.5);
  match_collectives(graph_, traffic_);
  graph_.seal();
  links_ = fit_links(exchange, traffic_);
  charge_contention(graph_, traffic_, links_);
  block_.for_each_rank(tally);
}

Run Study::measure() {
  Exchange& exchange = block_.exchange;
  const Extent extent = extent_of(block_);
  if (extent.ranks == 0) throw formats::InputError(definitions_.anchor, "the trace has no events");
  Run run{.name = name_, .job = job_, .start = extent.start, .wall = extent.end - extent.start};
  if (block_.clipped_at) {
    run.clipped_at = *block_.clipped_at - run.start;
    run.untraced = std::max(block_.end_before_clipping - extent.end, Time{});
  }
  std::function<void(Rank, Time, Time)> on_stretch;
  if (options_.pictures) {
    run.activity = activity_of(block_, run.start, run.wall);
    on_stretch = [&](Rank rank, Time from, Time to) { mark_critical(run.activity, rank, from, to); };
  }
  price_causes(graph_, extent, options_.progress, run, [&] {
    run.critical_work = largest(gather(exchange, largest(follow_critical_path(graph_, on_stretch))));
  });
  if (options_.pictures) combine(run.activity, exchange);

  gather_ranks(block_, run);
  run.paths = merged(gather(exchange, merged(block_.sites(), std::identity())), std::identity());
  run.sites = merged(run.paths, [&](Site site) {
    return Site{site.function, job_->paths.innermost(site.path)};
  });
  run.unmodelled = job_->unmodelled_functions;
  for (const SiteFigures& site : run.sites) {
    if (kind_of(run.function_of(site.site)) == FunctionKind::unmodelled)
      run.unmodelled.insert(run.function_of(site.site));
  }
  run.edges = merged(gather(exchange, std::move(traffic_.edges)));
  for (const TrafficTotals& totals : gather(exchange, std::vector{traffic_.totals})) run.traffic += totals;
  run.links = links_;
  return run;
}

Run measure_trace(const std::string& trace, const StudyOptions& options) {
  SoleWorker worker;
  return Study(trace, worker, options).measure();
}

}  // namespace mpiwhy
