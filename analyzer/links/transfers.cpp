#include "analyzer/links/transfers.hpp"

#include <tbb/parallel_for_each.h>

#include <numeric>

namespace mpiwhy::links {
namespace {

template <typename Item, typename Key, typename Visit>
void for_each_run(std::span<Item> items, const Key& key, const Visit& visit) {
  while (!items.empty()) {
    const auto end = std::ranges::find_if(
        items, [&](const Item& item) { return std::invoke(key, item) != std::invoke(key, items[0]); });
    visit(items.first(end - items.begin()));
    items = items.subspan(end - items.begin());
  }
}

Transfer transfer_of(std::span<const Flight> flights) {
  const Flight& last = flights.back();
  return {.flights = flights,
          .from = std::min(std::max(last.ready, last.start), last.end),
          .to = last.end,
          .disturbed = std::ranges::any_of(flights, &Flight::disturbed),
          .block = std::ranges::max(flights, {}, &Flight::bytes).bytes};
}

Transfer transfer_of(std::span<const Participation> members, Crossings& crossings) {
  Transfer transfer{.members = members, .to = std::ranges::max(members, {}, &Participation::end).end};
  transfer.from = std::min(std::ranges::max(members, {}, &Participation::entered).entered, transfer.to);
  Time queued{};
  for (const Participation& one : members) {
    transfer.shares.push_back(one.member);
    queued = std::max(queued, one.queued);
  }
  const Pattern pattern = members[0].pattern;
  crossings.of(pattern, transfer.shares);
  transfer.parts = crossings.parts_in_use();
  transfer.block = block_bytes_of(pattern, transfer.shares);
  transfer.disturbed = disturbs(queued, transfer.to - transfer.from);
  // Small blocks are often relayed.
  transfer.firm = moves_fixed_bytes(pattern) && !crossings.guessed() &&
                  (pattern == Pattern::uneven_all_to_all || transfer.block >= bulk_bytes);
  return transfer;
}

// Each flow gets times between which its bytes must have moved.
void add_collective(const Transfer& transfer, std::uint32_t index, Crossings& crossings,
                    std::vector<Flow>& flows) {
  const Pattern pattern = transfer.members[0].pattern;
  const auto [first, last] = std::ranges::minmax(transfer.members, {}, &Participation::start);
  const auto root =
      std::ranges::find_if(transfer.members, [](const Participation& one) { return one.member.is_root; });
  const bool has_root = root != transfer.members.end();
  const std::span<const Crossing> bytes = crossings.of(pattern, transfer.shares);
  const double largest = std::ranges::max(bytes, {}, &Crossing::out).out;
  const bool is_large =
      transfer.block > latency_bound_bytes || (moves_fixed_bytes(pattern) && largest >= bulk_bytes);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const Participation& own = transfer.members[i];
    Time out = moves_fixed_bytes(pattern) || own.member.is_root ? own.start : first.start;
    Time in = moves_fixed_bytes(pattern) && transfer.block > largest_eager_block ? own.start : first.start;
    if (pattern == Pattern::all_reduce) out = in = last.start;
    if (flows_from_root(pattern) && has_root) in = std::max(in, root->start);
    const std::uint32_t link = 2 * crossings.part_of(own.member.rank);
    const bool shows_rate = is_large && 10 * (own.end - own.entered) >= own.end - own.start;
    if (bytes[i].out > 0) flows.push_back({link, index, out, transfer.to, bytes[i].out, shows_rate});
    if (bytes[i].in > 0) flows.push_back({link + 1, index, in, own.end, bytes[i].in, shows_rate});
  }
}

// The flows of each link that has any, in the order of their starts.
template <typename AnyLeg>
std::vector<std::vector<AnyLeg*>> by_links(std::span<AnyLeg> flows) {
  std::vector<std::vector<AnyLeg*>> by_link;
  for (AnyLeg& flow : flows) {
    if (flow.link >= by_link.size()) by_link.resize(flow.link + 1);
    if (flow.end > flow.start) by_link[flow.link].push_back(&flow);
  }
  std::erase_if(by_link, [](const auto& own) { return own.empty(); });
  tbb::parallel_for_each(by_link, [](auto& own) { std::ranges::stable_sort(own, {}, &Flow::start); });
  return by_link;
}

// Outside the slices, other flows may be missing.
void add_loads(const std::vector<Flow*>& flows, const Evidence& evidence) {
  struct Turn {
    Time time;
    double rate, carried = 0;
  };
  std::vector<Turn> turns;
  for (const Flow* flow : flows) {
    const double rate = flow->bytes / seconds(flow->end - flow->start);
    turns.insert(turns.end(), {{flow->start, rate}, {flow->end, -rate}});
  }
  std::ranges::stable_sort(turns, {}, &Turn::time);
  for (std::size_t i = 1; i < turns.size(); ++i) {
    turns[i].carried = turns[i - 1].carried + turns[i - 1].rate * seconds(turns[i].time - turns[i - 1].time);
    turns[i].rate += turns[i - 1].rate;
  }
  const auto carried_by = [&](Time time) {
    const Turn& turn = std::ranges::upper_bound(turns, time, {}, &Turn::time)[-1];
    return turn.carried + turn.rate * seconds(time - turn.time);
  };
  for (Flow* flow : flows) {
    const Slice* slice = evidence.slice_at(flow->start, flow->end);
    if (slice == nullptr) continue;
    const Time from = std::max(flow->start, slice->from), to = std::min(flow->end, slice->to);
    if (to > from)
      flow->load = std::max(
          flow->load, (carried_by(to) - carried_by(from)) / part_of(to - from, flow->end - flow->start));
  }
}

// All the bytes of the flows that lie within a stretch of time have passed in it. This tries the stretches
// that end with the busy period, those that begin with it, and each flow's own.
ShownRate best_stretch(std::span<const Flow* const> period, double latency) {
  double all = 0;
  for (const Flow* flow : period) all += flow->bytes;
  const double least = std::clamp<double>(all / 2, bulk_bytes, steady_bytes);
  ShownRate best;
  const auto consider = [&](double bytes, Time length, const Flow& last) {
    const double time = seconds(length), rate = bytes / std::max(time - latency, time / 4);
    if (last.shows_rate && bytes >= least && rate > best.rate) best = {rate, bytes / time, all};
  };
  std::vector<const Flow*> by_end(period.begin(), period.end());
  std::ranges::stable_sort(by_end, {},
                           [](const Flow* flow) { return std::pair(flow->end, flow->shows_rate); });
  double later = all, earlier = 0;
  for (const Flow* flow : period) {
    consider(later, by_end.back()->end - flow->start, *by_end.back());
    consider(flow->bytes, flow->end - flow->start, *flow);
    later -= flow->bytes;
  }
  for (const Flow* flow : by_end) consider(earlier += flow->bytes, flow->end - period[0]->start, *flow);
  return best;
}

// The quick ones count, as the others may have waited for something else.
ShownRate rate_of_link(std::vector<const Flow*> flows, std::span<const Transfer> transfers, double latency) {
  constexpr double quick = 0.85;
  std::erase_if(flows, [&](const Flow* flow) {
    return !flow->shows_rate && transfers[flow->transfer].block <= latency_bound_bytes;
  });
  std::vector<ShownRate> periods;
  for (std::span<const Flow* const> rest = flows; !rest.empty();) {
    std::size_t count = 1;
    for (Time end = rest[0]->end; count < rest.size() && rest[count]->start < end; ++count)
      end = std::max(end, rest[count]->end);
    ShownRate shown = best_stretch(rest.first(count), latency);
    double firm = 0;
    for (const Flow* flow : rest.first(count)) firm += transfers[flow->transfer].firm ? flow->bytes : 0;
    shown.firm = 2 * firm >= shown.bytes;
    if (shown.rate > 0) periods.push_back(shown);
    rest = rest.subspan(count);
  }
  if (periods.empty()) return {};
  const double least = std::min(steady_bytes, std::ranges::max(periods, {}, &ShownRate::bytes).bytes / 2);
  std::erase_if(periods, [&](const ShownRate& period) { return period.bytes < least; });
  std::ranges::stable_sort(periods, {}, &ShownRate::rate);
  return periods[std::lround(quick * static_cast<double>(periods.size() - 1))];
}

}  // namespace

// A large message is often overlapped with work, and the last of it still shows when it came.
bool was_awaited(const Flight& flight) {
  return (flight.bytes >= bulk_bytes ? 10 : 2) * (flight.end - flight.entered) >= flight.end - flight.start;
}

std::vector<Transfer> transfers_in(const Job& job, const Parts& parts, Evidence& evidence) {
  std::ranges::sort(evidence.flights);
  std::ranges::sort(evidence.participations, {},
                    [](const Participation& one) { return std::pair(one.collective, one.member.rank); });
  std::vector<Transfer> transfers;
  Crossings crossings(job, parts);
  for_each_run(
      std::span(evidence.flights),
      [](const Flight& flight) { return std::pair(flight.receiver, flight.call); },
      [&](std::span<const Flight> flights) { transfers.push_back(transfer_of(flights)); });
  for_each_run(
      std::span(evidence.participations), &Participation::collective,
      [&](std::span<const Participation> members) { transfers.push_back(transfer_of(members, crossings)); });
  for (Transfer& transfer : transfers) {
    Time inside{};
    for (const auto& [from, to] : evidence.slices)
      inside += std::max(std::min(transfer.to, std::max(to, transfer.from)) -
                             std::max(transfer.from, std::min(from, transfer.to)),
                         Time{});
    transfer.weight = part_of(inside, transfer.to - transfer.from);
  }
  return transfers;
}

std::vector<Flow> flows_of(const Job& job, const Parts& parts, const Evidence& evidence,
                           std::span<const Transfer> transfers, bool one_link) {
  std::vector<Flow> flows;
  Crossings crossings(job, parts);
  for (std::uint32_t index = 0; index < transfers.size(); ++index) {
    if (!transfers[index].members.empty()) add_collective(transfers[index], index, crossings, flows);
    for (const Flight& flight : transfers[index].flights) {
      if (parts[flight.sender] == parts[flight.receiver]) continue;
      const bool shows_rate = flight.bytes > latency_bound_bytes && was_awaited(flight);
      for (const std::uint32_t link : {2 * parts[flight.sender], 2 * parts[flight.receiver] + 1})
        flows.push_back(
            {link, index, flight.start, flight.end, static_cast<double>(flight.bytes), shows_rate});
    }
  }
  if (one_link) std::erase_if(flows, [](const Flow& flow) { return flow.link % 2 == 1; });
  for (Flow& flow : flows) {
    flow.load = flow.bytes;
    if (one_link) flow.link = 0;
  }
  tbb::parallel_for_each(by_links(std::span(flows)),
                         [&](const std::vector<Flow*>& own) { add_loads(own, evidence); });
  return flows;
}

std::vector<ShownRate> rates_shown(std::span<const Flow> flows, std::span<const Transfer> transfers,
                                   std::size_t parts, double latency) {
  std::vector<ShownRate> rates(parts);
  for (const std::vector<const Flow*>& own : by_links(flows)) {
    ShownRate& best = rates[own[0]->part()];
    best = std::ranges::max(best, rate_of_link(own, transfers, latency), {}, &ShownRate::rate);
  }
  return rates;
}

}  // namespace mpiwhy::links
