#include "analyzer/matching/passes.hpp"

namespace mpiwhy {
namespace {

// The fit is of the quickest messages; a usual one may take this much longer with no CPU short.
constexpr double usual_over_quickest = 2;

// Bytes per second, for a trace in which no message within a host was left in peace.
constexpr double usual_copy_rate = 5e9;
// A slower fit has measured a partner's wait for a CPU.
constexpr LinkFit slowest_local_link{.bandwidth = slowest_local_rate, .least_latency = slowest_local_message};

struct StalledCall {
  const Call& call;
  const Stall& stall;
  Time partners_queued{};
  double bytes = 0;       // the call's own
  double link_bytes = 0;  // with what the host's other ranks may be sending meanwhile
};

Time time_for(const LinkFit& link, double bytes) {
  return from_seconds(link.least_latency + (link.bandwidth ? bytes / *link.bandwidth : 0));
}

// Within a host the ranks' CPUs do the moving, so their wait for one is lost time. Between hosts the wire
// works on regardless, and only the last wait is: the one after the data came. That holds as far as the wire
// explains the transfer at all.
Time contention_in(const StalledCall& stalled, const LinkFits& links) {
  const Time transfer = stalled.call.transfer();
  if (stalled.call.file) return std::min(transfer, stalled.stall.queued);
  // A call that lost its CPU for long spent its own turns spinning for a partner that had none.
  const bool contended = is_contended(stalled.stall.queued, stalled.call.leave - stalled.call.enter);
  const Time most = contended ? transfer : std::min(transfer, stalled.stall.queued + stalled.partners_queued);
  const LinkFit& link = stalled.call.network ? links.network : links.local;
  Time needed = time_for(link, stalled.bytes);
  if (!stalled.call.network) {
    if (!link.bandwidth) needed += from_seconds(stalled.bytes / usual_copy_rate);
    needed = std::min(needed, time_for(slowest_local_link, stalled.bytes));
  }
  if (stalled.call.network) {
    const Time wire = from_seconds(usual_over_quickest * seconds(time_for(link, stalled.link_bytes)));
    needed = std::max(needed, std::min(wire, transfer - stalled.stall.one_wait));
  }
  return std::clamp(transfer - needed, Time{}, most);
}

void charge_rank(Timeline& timeline, std::vector<Interference> interference, double ranks_on_host,
                 const LinkFits& links) {
  for (const Stall& stall : timeline.stalls) interference.push_back({stall.call});
  std::ranges::sort(interference, {}, &Interference::call);
  std::vector<Stall> stalls;
  for (auto next = interference.begin(); next != interference.end();) {
    Stall stall = timeline.stall_of(next->call);
    stall.call = next->call;
    StalledCall stalled{timeline.calls[stall.call], stall};
    for (; next != interference.end() && next->call == stall.call; ++next) {
      const auto bytes = static_cast<double>(next->bytes);
      stalled.partners_queued = std::max(stalled.partners_queued, next->partners_queued);
      stalled.bytes = std::max(stalled.bytes, bytes);
      stalled.link_bytes += next->whole_link ? bytes : bytes * ranks_on_host;
    }
    stall.contention = contention_in(stalled, links);
    stalls.push_back(stall);
  }
  for (const Stall& stall : stalls) timeline.calls[stall.call].stalled = true;
  timeline.stalls = std::move(stalls);
}

}  // namespace

void charge_contention(Graph& graph, Traffic& traffic, const LinkFits& links) {
  const Definitions& definitions = graph.block.definitions;
  std::vector<double> ranks_on_host(definitions.hosts.size());
  for (const Process& rank : graph.block.job.ranks) ranks_on_host[rank.host] += rank.is_missing ? 0 : 1;
  graph.block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    charge_rank(timeline, std::move(traffic.interference[graph.index_of(timeline)]),
                ranks_on_host[definitions.host_of(timeline.rank())], links);
  });
}

}  // namespace mpiwhy
