#include "analyzer/matching/graph.hpp"

#include <numeric>

#include "formats/base/input_error.hpp"

namespace mpiwhy {
namespace {

void require_node_fits(const Block& block, std::uint64_t node) {
  if (node < UINT32_MAX) return;
  throw formats::InputError(block.definitions.anchor,
                            "more than 2^32 calls for one process; use mpiwhy-mpi with more workers");
}

// Stable, and linear.
void sort_by_call(std::vector<Need>& needs, std::size_t calls) {
  if (std::ranges::is_sorted(needs, {}, [](const Need& need) -> CallIndex { return need.call; })) return;
  std::vector<std::uint32_t> places(calls);
  for (const Need& need : needs) ++places[need.call];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  for (const Need& need : std::vector(needs)) needs[places[need.call]++] = need;
}

}  // namespace

Graph::Graph(Block& ranks, bool keeps_transfers)
    : block(ranks),
      first_node{0},
      needs(ranks.timelines.size()),
      awaited_leaves(ranks.timelines.size()),
      self_(ranks.exchange.self()),
      counted_until_(ranks.timelines.size()) {
  if (keeps_transfers) transfers.emplace().messages.resize(block.timelines.size());
  std::size_t operations = 0;
  for (const Timeline& timeline : block.timelines) {
    std::vector<CallIndex>& leaves = awaited_leaves[index_of(timeline)];
    for (const Handover& handover : timeline.handovers) leaves.push_back(handover.after);
    std::ranges::sort(leaves);
    leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());
    const std::uint64_t next = first_node.back() + timeline.calls.size() + leaves.size();
    require_node_fits(block, next);
    first_node.push_back(next);
    needs[index_of(timeline)].reserve(timeline.receives.size() + timeline.sends.size() +
                                      timeline.collectives.size());
    operations += needs[index_of(timeline)].capacity();
  }
  // Untouched pages cost nothing, and growing by doubling would hold the ghosts twice.
  if (block.exchange.workers() > 1) extras.reserve(operations);
}

Time Graph::depend_on_collective(Timeline& timeline, CallIndex call, const Moment& source) {
  const Time longer = depend(timeline, call, source.ref, source.time);
  const auto counted = counted_until_[index_of(timeline)].find(call);
  if (counted == counted_until_[index_of(timeline)].end()) return longer;
  const Time uncounted = std::max(source.time - counted->second, Time{});
  counted->second += uncounted;
  return uncounted;
}

NodeRef Graph::join(std::span<const NodeRef> latest_first, Time time) {
  Extra extra{.first_input = static_cast<std::uint32_t>(inputs.size())};
  for (const NodeRef& input : latest_first) inputs.push_back(local_node(input));
  extra.end_input = inputs.size();
  const Node node = add_extra(extra);
  if (block.exchange.workers() > 1) joins.push_back({node, time});
  return {self_, node};
}

void Graph::seal() {
  counted_until_.clear();
  std::ranges::sort(joins, {}, &Join::time);
  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    sort_by_call(needs[index_of(timeline)], timeline.calls.size());
  });
  Outbox<Export> requests(block.exchange.workers());
  std::vector<std::size_t> counts(requests.size());
  for (const Extra& extra : extras) counts[extra.remote.worker] += extra.is_join() ? 0 : 1;
  for (Worker worker = 0; worker < requests.size(); ++worker) requests[worker].reserve(counts[worker]);
  for (Node i = 0; i < extras.size(); ++i) {
    const Extra& extra = extras[i];
    if (!extra.is_join())
      requests[extra.remote.worker].push_back({extra.remote.node, {self_, first_extra() + i}});
  }
  exports = deliver(block.exchange, std::move(requests));
}

Node Graph::leave_node(const Timeline& timeline, CallIndex call) const {
  const std::vector<CallIndex>& leaves = awaited_leaves[index_of(timeline)];
  return enter_node(timeline, timeline.calls.size()) +
         (std::ranges::lower_bound(leaves, call) - leaves.begin());
}

Node Graph::add_extra(const Extra& extra) {
  const tbb::spin_mutex::scoped_lock lock(extras_mutex_);
  require_node_fits(block, first_extra() + extras.size());
  extras.push_back(extra);
  return first_extra() + extras.size() - 1;
}

}  // namespace mpiwhy
