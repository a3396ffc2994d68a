// The n-th collective on a communicator is the same one on all its members. Each is settled by one worker,
// a window of sequence numbers at a time so that the arrivals never take much memory.

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "analyzer/matching/collective_hub.hpp"

namespace mpiwhy {
namespace {

// Few enough to stay in the cache. Of all workers, so that their number does not change the order.
constexpr std::uint64_t fewest_in_a_round = 1U << 11U;
constexpr std::uint64_t most_collective_rounds = 256;

// Fewer are not worth waking a thread.
constexpr std::size_t fewest_for_a_thread = 1U << 9U;

using Context = std::pair<std::uint32_t, Scope>;

// One rank's collectives on one communicator, from the next to send.
struct Stream {
  const Timeline* timeline;
  Context context;
  std::span<const CollectivePart> rest;
  std::uint32_t sequence = 0;
};

Context context_of(const CollectivePart& part) { return {part.communicator, part.scope}; }

void order_parts(const Definitions& definitions, Timeline& timeline) {
  std::erase_if(timeline.collectives, [&](const CollectivePart& part) {
    const auto& communicator = definitions.communicators[part.communicator];
    const bool alone =
        !communicator.second_group && definitions.groups[communicator.group].members.size() < 2;
    return alone || part.begin == no_call || part.end == no_call;
  });
  const auto key = [&](const CollectivePart& part) {
    return std::pair(context_of(part), timeline.calls[part.begin].enter);
  };
  if (!std::ranges::is_sorted(timeline.collectives, {}, key))
    std::ranges::stable_sort(timeline.collectives, {}, key);
}

// By communicator, then by rank.
std::vector<Stream> streams_of(const Block& block) {
  std::vector<Stream> streams;
  for (const Timeline& timeline : block.timelines) {
    for (std::span<const CollectivePart> parts = timeline.collectives; !parts.empty();) {
      const auto length =
          std::ranges::upper_bound(parts, context_of(parts[0]), {}, context_of) - parts.begin();
      streams.push_back({&timeline, context_of(parts[0]), parts.first(length)});
      parts = parts.subspan(length);
    }
  }
  std::ranges::stable_sort(streams, {}, &Stream::context);
  return streams;
}

Arrival arrival_of(const Graph& graph, const Stream& stream) {
  const Timeline& timeline = *stream.timeline;
  const CollectivePart& part = stream.rest[0];
  const Call& end = timeline.calls[part.end];
  const bool unfinished =
      end.unexplained && std::ranges::count(timeline.unfinished, part.end, &Unfinished::call) > 0;
  return {{part.communicator, part.scope, stream.sequence},
          part.pattern,
          unfinished,
          end.collective && timeline.threads.size() == 1 && end.ready == end.enter,
          timeline.rank(),
          part.root,
          part.end,
          timeline.calls[part.begin].function,
          part.sent,
          part.received,
          graph.moment(timeline, part.begin),
          end.enter,
          end.leave,
          timeline.stall_of(part.end).queued};
}

// By collective, then by rank.
std::vector<Arrival> next_arrivals(const Graph& graph, std::vector<Stream>& streams, std::uint64_t window) {
  Exchange& exchange = graph.block.exchange;
  Outbox<Stream> due(exchange.workers());
  for (auto first = streams.begin(), end = first; first != streams.end(); first = end) {
    const auto context = first->context;
    end = std::find_if(first, streams.end(), [&](const Stream& next) { return next.context != context; });
    for (std::uint64_t i = 0; i < window; ++i) {
      for (Stream& stream : std::span(first, end)) {
        if (stream.rest.empty()) continue;
        due[(context.first + stream.sequence) % static_cast<Worker>(due.size())].push_back(stream);
        stream.rest = stream.rest.subspan(1);
        ++stream.sequence;
      }
    }
  }
  std::erase_if(streams, [](const Stream& stream) { return stream.rest.empty(); });
  Outbox<Arrival> outbox;
  for (const std::vector<Stream>& parts : due) {
    std::vector<Arrival>& arrivals = outbox.emplace_back(parts.size());
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, parts.size(), 2 * fewest_for_a_thread),
                      [&](const auto& range) {
                        for (std::size_t i = range.begin(); i < range.end(); ++i)
                          arrivals[i] = arrival_of(graph, parts[i]);
                      });
  }
  std::vector<Arrival> arrivals = deliver(exchange, std::move(outbox));
  if (exchange.workers() > 1) std::ranges::stable_sort(arrivals, {}, &Arrival::id);
  return arrivals;
}

void apply(Graph& graph, Traffic& traffic, SiteTable& sites, const Release& release) {
  Timeline& timeline = graph.block.timeline_of(release.rank);
  for (Unfinished& unfinished : timeline.unfinished) {
    if (release.disagreeing != no_rank && unfinished.call == release.end)
      std::tie(unfinished.disagreeing, unfinished.its_function) =
          std::tie(release.disagreeing, release.its_function);
  }
  if (release.awaited != no_rank) {
    for (Unfinished& unfinished : timeline.unfinished) {
      if (unfinished.call == release.end) unfinished.await(release.awaited);
    }
    return;
  }
  for (const CallIndex index : {release.begin, release.end}) {
    Call& call = timeline.calls[index];
    call.network = call.network || release.network;
    call.bulk = call.bulk || release.bulk;
  }
  Call& call = timeline.calls[release.end];
  call.unexplained = call.unexplained || release.unmatched || release.too_early;
  if (release.too_early) ++timeline.figures.quality.early_arrivals;
  auto& interference = traffic.interference[graph.index_of(timeline)];
  if ((release.others_queued > Time{} || call.stalled) &&
      (interference.empty() || interference.back().call != release.end)) {
    interference.push_back({release.end, release.others_queued, release.bytes, true});
  }
  if (release.last_to_wait != no_rank && release.last_to_wait != release.rank &&
      call.transfer() >= slow_transfer)
    timeline.slow_transfers.push_back({release.end, release.last_to_wait});
  if (!release.source.exists()) return;

  call.cut = release.cut;
  if (!release.standard_wait) return graph.depend_loosely(timeline, release.end, release.source);
  const Time longer = graph.depend_on_collective(timeline, release.end, release.source);
  if (longer == Time{}) return;
  timeline.figures.waits.collective += longer;
  sites[call.site()].waits.collective += longer;
}

// Each thread takes some ranks' answers, in their order.
void apply_all(Graph& graph, Traffic& traffic, std::span<const Release> answers) {
  Block& block = graph.block;
  const std::size_t threads = std::clamp<std::size_t>(answers.size() / fewest_for_a_thread, 1,
                                                      tbb::this_task_arena::max_concurrency());
  const std::uint32_t ranks_each = (block.timelines.size() + threads - 1) / threads;
  std::vector<std::vector<const Release*>> shares(threads);
  for (const Release& answer : answers)
    shares[(answer.rank - block.first_rank) / ranks_each].push_back(&answer);
  tbb::parallel_for(std::size_t{0}, threads, [&](std::size_t thread) {
    SiteTable& sites = block.own_sites();
    for (const Release* answer : shares[thread]) apply(graph, traffic, sites, *answer);
  });
}

}  // namespace

void match_collectives(Graph& graph, Traffic& traffic) {
  Block& block = graph.block;
  block.for_each_rank([&](Timeline& timeline, SiteTable&) { order_parts(block.definitions, timeline); });
  std::vector<Stream> streams = streams_of(block);
  std::uint64_t parts = 0;
  for (const Stream& stream : streams) parts += stream.rest.size();
  const std::uint64_t arrivals_per_round =
      std::max(fewest_in_a_round, all_reduce(block.exchange, parts, std::plus()) / most_collective_rounds);
  CollectiveHub hub(graph, traffic);

  while (const std::uint64_t open = all_reduce(block.exchange, streams.size(), std::plus())) {
    std::vector<Arrival> arrivals =
        next_arrivals(graph, streams, std::max<std::uint64_t>(arrivals_per_round / open, 1));
    Outbox<Release> releases(block.exchange.workers());
    for (auto& own : releases) own.reserve(arrivals.size() / releases.size());
    for (auto first = arrivals.begin(); first != arrivals.end();) {
      const auto end =
          std::find_if(first, arrivals.end(), [&](const Arrival& a) { return a.id != first->id; });
      hub.settle({first, end}, releases);
      first = end;
    }
    std::vector<Release> answers = deliver(block.exchange, std::move(releases));
    // One call may complete several collectives; their order must not depend on who settled them.
    if (block.exchange.workers() > 1) std::ranges::stable_sort(answers, {}, &Release::id);
    apply_all(graph, traffic, answers);
  }
}

}  // namespace mpiwhy
