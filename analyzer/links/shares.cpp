#include "analyzer/links/shares.hpp"

#include <map>

namespace mpiwhy::links {
namespace {

// A plain algorithm on a working network stays within this many times what the model allows it.
constexpr double far_slower = 3;
// Each message costs the software something too, and a switch may be many hops away.
constexpr double most_latencies = 10;
// Ranks with this share of the most time in transfers are those that the others wait for.
constexpr double nearly_most = 0.8;

// A tree passes the data on once for each doubling of the hosts; an exchange has a step for each member.
double allowed_time(const Transfer& transfer, double latency, double need) {
  const auto partners = static_cast<double>(transfer.flights.size() + transfer.members.size());
  if (transfer.members.empty()) return most_latencies * partners * latency + far_slower * need;
  const Pattern pattern = transfer.members[0].pattern;
  const bool in_turns = moves_fixed_bytes(pattern) || pattern == Pattern::all_gather;
  const double steps = in_turns ? partners : 2 * std::bit_width(transfer.members.size());
  return far_slower * (steps * latency + (transfer.firm ? 1 : transfer.least_steps()) * need);
}

using Kind = std::pair<std::uint16_t, int>;  // of a collective: its function and its class of size
Kind kind_of(const Transfer& transfer) {
  return {transfer.members[0].function, std::bit_width(transfer.block)};
}

struct KindSums {
  double calls = 0, slow_calls = 0, took = 0, needs = 0;
  const Transfer* example = nullptr;

  // An algorithm is slow each time. One slow call, or a few among many, have another reason.
  bool is_slow() const { return slow_calls > 1 && 2 * slow_calls > calls; }
};

class TimeSplitter {
 public:
  TimeSplitter(const Observed& seen, const Needs& needs, bool tells_bytes_from_latency)
      : seen_(seen), needs_(needs), tells_(tells_bytes_from_latency) {
    for (std::size_t i = 0; i < seen.transfers.size(); ++i) {
      const Transfer& transfer = seen.transfers[i];
      if (transfer.members.empty() || transfer.disturbed) continue;
      KindSums& sums = kinds_[kind_of(transfer)];
      sums = {sums.calls + 1, sums.slow_calls + (is_far_slower(i) && can_judge(i) ? 1 : 0),
              sums.took + transfer.exposed(), sums.needs + least_time(i, needs.as_found), &transfer};
    }
  }

  SlowCollective slowest() const {
    SlowCollective found;
    double most = 0;
    for (const auto& [kind, sums] : kinds_) {
      if (!sums.is_slow() || sums.took - sums.needs <= most) continue;
      most = sums.took - sums.needs;
      found = {kind.first, static_cast<std::uint32_t>(sums.example->members.size()), sums.example->block,
               sums.took / sums.calls, sums.needs / sums.calls};
    }
    return found;
  }

  // In seconds; what is missing from `time` has no known reason.
  TransferShares split(std::size_t index, double time) const {
    if (least_time(index, needs_.as_found) <= 0) return {};
    TransferShares shares;
    if (is_far_slower(index) && !seen_.transfers[index].disturbed) {
      const double explained = std::min(time, by_good_algorithm(index));
      if (has_slow_algorithm(index)) {
        if (needs_.are_upper_bounds) return {.slow_collective = time};
        shares.slow_collective = time - explained;
      }
      time = explained;
    }
    time = std::min(time, most_without_latency(index));
    const double to_faults = lost_to_faults(index, time);
    const bool has_slow_link = needs_.with_slow_links[index] > needs_.healthy[index];
    (has_slow_link ? shares.slow_link : shares.congestion) = to_faults;

    const double when_healthy = time - to_faults;
    const double share_of_bytes = needs_.healthy[index] / least_time(index, needs_.healthy);
    if (shows_bandwidth(index)) shares.bandwidth = when_healthy * share_of_bytes;
    shares.latency = when_healthy * (1 - share_of_bytes);
    return shares;
  }

  double time_in(std::size_t index) const {
    const Transfer& transfer = seen_.transfers[index];
    return transfer.disturbed ? std::min(transfer.exposed(), far_slower * least_time(index, needs_.as_found))
                              : transfer.exposed();
  }

 private:
  static constexpr double slowest_latency = 2e-3;  // of any network that a cluster is built with

  double least_time(std::size_t index, std::span<const double> needs) const {
    return seen_.transfers[index].least_steps() * seen_.latency + needs[index];
  }
  bool has_slow_algorithm(std::size_t index) const {
    const Transfer& transfer = seen_.transfers[index];
    return !transfer.members.empty() && kinds_.at(kind_of(transfer)).is_slow();
  }
  // Without the latency, what an algorithm takes beyond its bytes' time may be either's doing.
  double most_without_latency(std::size_t index) const {
    if (seen_.transfers[index].firm || seen_.latency != 0 || seen_.nominal <= 0) return HUGE_VAL;
    const double at_nominal_rate = needs_.healthy[index] * seen_.usual / seen_.nominal;
    return at_nominal_rate + least_time(index, needs_.as_found) - least_time(index, needs_.healthy);
  }
  // What was hidden behind work stays hidden on a healthy network.
  double lost_to_faults(std::size_t index, double exposed) const {
    const double as_found = least_time(index, needs_.as_found);
    const double share_of_faults = 1 - least_time(index, needs_.healthy) / as_found;
    return std::min(exposed, std::max(exposed, as_found) * share_of_faults);
  }
  bool shows_bandwidth(std::size_t index) const {
    return tells_ || seen_.transfers[index].block >= steady_bytes || needs_.healthy[index] >= slowest_latency;
  }
  // A rooted one scatters its data and gathers it again.
  double by_good_algorithm(std::size_t index) const {
    const Transfer& transfer = seen_.transfers[index];
    const bool twice = !transfer.members.empty() && (transfer.members[0].pattern == Pattern::broadcast ||
                                                     transfer.members[0].pattern == Pattern::reduce);
    return (twice ? 2 : 1) * least_time(index, needs_.as_found);
  }
  bool is_far_slower(std::size_t index) const {
    return seen_.transfers[index].exposed() >
           allowed_time(seen_.transfers[index], seen_.latency, needs_.as_found[index]);
  }
  // Not against a figure that the trace does not show.
  bool can_judge(std::size_t index) const {
    const std::uint64_t block = seen_.transfers[index].block;
    return (seen_.latency > 0 || block >= steady_bytes) &&
           (needs_.as_found[index] > 0 || block <= latency_bound_bytes);
  }

  const Observed& seen_;
  const Needs& needs_;
  bool tells_;
  std::map<Kind, KindSums> kinds_;
};

// The ranks that send far more than they receive, as a master does. Their sends hold them up.
std::vector<bool> mostly_senders(const Observed& seen) {
  std::vector<LinkBytes> bytes(seen.job.ranks.size());
  for (const Flight& flight : seen.evidence.flights) {
    bytes[flight.sender].sent += flight.bytes > largest_eager_block ? flight.bytes : 0;
    bytes[flight.receiver].received += flight.bytes;
  }
  std::vector<bool> senders(bytes.size());
  for (std::size_t rank = 0; rank < bytes.size(); ++rank)
    senders[rank] = bytes[rank].sent > 2 * bytes[rank].received;
  return senders;
}

}  // namespace

TransferShares share_out(const Observed& seen, const Needs& needs, bool tells_bytes_from_latency,
                         SlowCollective& slowest) {
  const TimeSplitter splitter(seen, needs, tells_bytes_from_latency);
  slowest = splitter.slowest();
  const std::vector<bool> senders = mostly_senders(seen);
  const auto for_each_rank_in = [&](const Transfer& transfer, const auto& visit) {
    for (const Member& member : transfer.shares) visit(member.rank);
    if (transfer.flights.empty()) return;
    visit(transfer.flights.back().receiver);
    if (senders[transfer.flights.back().sender]) visit(transfer.flights.back().sender);
  };
  std::vector<double> by_rank(seen.job.ranks.size());
  for (std::size_t i = 0; i < seen.transfers.size(); ++i)
    for_each_rank_in(seen.transfers[i],
                     [&](Rank rank) { by_rank[rank] += seen.transfers[i].weight * splitter.time_in(i); });
  const double least = nearly_most * std::ranges::max(by_rank);
  double all = 0;
  for (const double time : by_rank) all += time >= least ? time : 0;
  TransferShares shares;
  for (std::size_t i = 0; i < seen.transfers.size() && all > 0; ++i) {
    double weight = 0;
    for_each_rank_in(seen.transfers[i], [&](Rank rank) {
      weight += by_rank[rank] >= least ? seen.transfers[i].weight / all : 0;
    });
    const TransferShares own = splitter.split(i, splitter.time_in(i));
    using Shares = TransferShares;
    for (const auto part : {&Shares::latency, &Shares::bandwidth, &Shares::slow_link, &Shares::congestion,
                            &Shares::slow_collective})
      shares.*part += weight * own.*part;
  }
  return shares;
}

}  // namespace mpiwhy::links
