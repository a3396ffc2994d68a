#include "analyzer/matching/batches.hpp"

namespace mpiwhy {
namespace {

// Only one call in so many is looked at, so a batch may have that many more of each thread.
constexpr CallIndex calls_per_sample = 64;
// Few enough to stay in the cache; but each worker's part must be worth its exchanges.
constexpr std::size_t calls_in_a_batch = 1U << 14U, fewest_of_a_worker = 1U << 10U;

}  // namespace

std::vector<Time> batch_borders(const Graph& graph) {
  Exchange& exchange = graph.block.exchange;
  std::vector<Time> samples;
  std::size_t threads = 0;
  for (const Timeline& timeline : graph.block.timelines) {
    threads += timeline.threads.size();
    for (const Thread& thread : timeline.threads) {
      for (CallIndex call = thread.first + calls_per_sample; call < thread.end; call += calls_per_sample)
        samples.push_back(timeline.calls[call].enter);
    }
  }
  if (threads > 1) std::ranges::sort(samples);
  const std::size_t own_share = std::max(
      std::max(calls_in_a_batch / exchange.workers(), fewest_of_a_worker) / calls_per_sample, threads);
  std::vector<Time> borders{Time::min()};
  while (borders.back() != Time::max()) {
    const std::size_t last = std::ranges::upper_bound(samples, borders.back()) - samples.begin() + own_share;
    borders.push_back(
        all_reduce(exchange, last < samples.size() ? samples[last] : Time::max(), std::ranges::min));
  }
  return borders;
}

Batch batch_between(const Graph& graph, Time after, Time until) {
  const Worker self = graph.block.exchange.self();
  Batch batch;
  for (const Timeline& timeline : graph.block.timelines) {
    for (const Thread& thread : timeline.threads) {
      const auto first_later = [&](Time time) -> CallIndex {
        const auto calls = timeline.calls.begin();
        return std::ranges::upper_bound(calls + thread.first, calls + thread.end, time, {}, &Call::enter) -
               calls;
      };
      const CallIndex first = first_later(after), end = first_later(until);
      if (first == end) continue;
      batch.calls.push_back({&timeline, &thread, first, end});
      batch.ranges.push_back({{self, graph.enter_node(timeline, first)}, end - first});
    }
  }
  for (auto join = std::ranges::upper_bound(graph.joins, after, {}, &Graph::Join::time);
       join != graph.joins.end() && join->time <= until; ++join)
    batch.joins.push_back(join->node);
  std::ranges::sort(batch.joins);
  for (const Node join : batch.joins) batch.ranges.push_back({{self, join}, 1});
  return batch;
}

BatchIndex::BatchIndex(Exchange& exchange, const Batch& own)
    : ranges_(gather(exchange, own.ranges)), first_records_{0} {
  for (const NodeRange& range : ranges_) first_records_.push_back(first_records_.back() + range.count);
}

std::uint64_t rounds_worth_batches(const Graph& graph) {
  // Worker 0 walks this many calls in the time of a round on one host. Between hosts a round takes longer.
  constexpr std::uint64_t calls_per_round = 512, rounds_for_one_batch = 8;
  return rounds_for_one_batch +
         all_reduce(graph.block.exchange, std::uint64_t{graph.first_extra()}, std::plus()) / calls_per_round;
}

}  // namespace mpiwhy
