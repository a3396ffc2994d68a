#include "analyzer/links/transfers.hpp"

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

Passage passage_of(std::span<const Flight> flights) {
  const Flight& last = flights.back();
  return {.flights = flights,
          .from = std::min(std::max(last.ready, last.start), last.end),
          .to = last.end,
          .disturbed = std::ranges::any_of(flights, &Flight::disturbed),
          .block = std::ranges::max(flights, {}, &Flight::bytes).bytes};
}

Passage passage_of(std::span<const Attendance> members, Crossings& crossings) {
  Passage passage{.members = members, .to = std::ranges::max(members, {}, &Attendance::end).end};
  passage.from = std::min(std::ranges::max(members, {}, &Attendance::entered).entered, passage.to);
  Time queued{};
  for (const Attendance& one : members) {
    passage.shares.push_back(one.member);
    queued = std::max(queued, one.queued);
  }
  const Pattern pattern = members[0].pattern;
  crossings.of(pattern, passage.shares);
  passage.parts = crossings.parts_in_use();
  passage.block = block_bytes_of(pattern, passage.shares);
  passage.disturbed = disturbs(queued, passage.to - passage.from);
  // Small blocks are often relayed.
  passage.firm = moves_fixed_bytes(pattern) && !crossings.guessed() &&
                 (pattern == Pattern::uneven_all_to_all || passage.block >= bulk_bytes);
  return passage;
}

// Each leg gets times between which its bytes must have moved.
void add_collective(const Passage& passage, std::uint32_t index, Crossings& crossings,
                    std::vector<Leg>& legs) {
  const Pattern pattern = passage.members[0].pattern;
  const auto [first, last] = std::ranges::minmax(passage.members, {}, &Attendance::start);
  const auto root =
      std::ranges::find_if(passage.members, [](const Attendance& one) { return one.member.is_root; });
  const bool has_root = root != passage.members.end();
  const std::span<const Crossing> bytes = crossings.of(pattern, passage.shares);
  const double largest = std::ranges::max(bytes, {}, &Crossing::out).out;
  const bool is_large =
      passage.block > latency_bound_bytes || (moves_fixed_bytes(pattern) && largest >= bulk_bytes);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const Attendance& own = passage.members[i];
    Time out = moves_fixed_bytes(pattern) || own.member.is_root ? own.start : first.start;
    Time in = moves_fixed_bytes(pattern) && passage.block > largest_eager_block ? own.start : first.start;
    if (pattern == Pattern::all_reduce) out = in = last.start;
    if (flows_from_root(pattern) && has_root) in = std::max(in, root->start);
    const std::uint32_t link = 2 * crossings.part_of(own.member.rank);
    const bool shows_rate = is_large && 10 * (own.end - own.entered) >= own.end - own.start;
    if (bytes[i].out > 0) legs.push_back({link, index, out, passage.to, bytes[i].out, shows_rate});
    if (bytes[i].in > 0) legs.push_back({link + 1, index, in, own.end, bytes[i].in, shows_rate});
  }
}

// Calls visit(legs) for each link, whose legs are in the order of their starts.
template <typename AnyLeg, typename Visit>
void for_each_link(std::span<AnyLeg> legs, const Visit& visit) {
  std::vector<std::vector<AnyLeg*>> by_link;
  for (AnyLeg& leg : legs) {
    if (leg.link >= by_link.size()) by_link.resize(leg.link + 1);
    if (leg.end > leg.start) by_link[leg.link].push_back(&leg);
  }
  for (auto& own : by_link) {
    std::ranges::stable_sort(own, {}, &Leg::start);
    if (!own.empty()) visit(own);
  }
}

// Outside the slices, other legs may be missing.
void add_loads(const std::vector<Leg*>& legs, const Evidence& evidence) {
  struct Turn {
    Time time;
    double rate, carried = 0;
  };
  std::vector<Turn> turns;
  for (const Leg* leg : legs) {
    const double rate = leg->bytes / seconds(leg->end - leg->start);
    turns.insert(turns.end(), {{leg->start, rate}, {leg->end, -rate}});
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
  for (Leg* leg : legs) {
    const Slice* slice = evidence.slice_at(leg->start, leg->end);
    if (slice == nullptr) continue;
    const Time from = std::max(leg->start, slice->from), to = std::min(leg->end, slice->to);
    if (to > from)
      leg->load = std::max(leg->load,
                           (carried_by(to) - carried_by(from)) / part_of(to - from, leg->end - leg->start));
  }
}

// All the bytes of the legs that lie within a stretch of time have passed in it. This tries the stretches
// that end with the busy period, those that begin with it, and each leg's own.
ShownRate best_stretch(std::span<const Leg* const> period, double latency) {
  double all = 0;
  for (const Leg* leg : period) all += leg->bytes;
  const double least = std::clamp<double>(all / 2, bulk_bytes, steady_bytes);
  ShownRate best;
  const auto consider = [&](double bytes, Time length, const Leg& last) {
    const double time = seconds(length), rate = bytes / std::max(time - latency, time / 4);
    if (last.shows_rate && bytes >= least && rate > best.rate) best = {rate, bytes / time, all};
  };
  std::vector<const Leg*> by_end(period.begin(), period.end());
  std::ranges::stable_sort(by_end, {}, [](const Leg* leg) { return std::pair(leg->end, leg->shows_rate); });
  double later = all, earlier = 0;
  for (const Leg* leg : period) {
    consider(later, by_end.back()->end - leg->start, *by_end.back());
    consider(leg->bytes, leg->end - leg->start, *leg);
    later -= leg->bytes;
  }
  for (const Leg* leg : by_end) consider(earlier += leg->bytes, leg->end - period[0]->start, *leg);
  return best;
}

// The quick ones count, as the others may have waited for something else.
ShownRate rate_of_link(std::vector<const Leg*> legs, std::span<const Passage> passages, double latency) {
  constexpr double quick = 0.85;
  std::erase_if(legs, [&](const Leg* leg) {
    return !leg->shows_rate && passages[leg->passage].block <= latency_bound_bytes;
  });
  std::vector<ShownRate> periods;
  for (std::span<const Leg* const> rest = legs; !rest.empty();) {
    std::size_t count = 1;
    for (Time end = rest[0]->end; count < rest.size() && rest[count]->start < end; ++count)
      end = std::max(end, rest[count]->end);
    ShownRate shown = best_stretch(rest.first(count), latency);
    double firm = 0;
    for (const Leg* leg : rest.first(count)) firm += passages[leg->passage].firm ? leg->bytes : 0;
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

double quantile(std::vector<double> values, double fraction) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// A large message is often overlapped with work, and the last of it still shows when it came.
bool was_awaited(const Flight& flight) {
  return (flight.bytes >= bulk_bytes ? 10 : 2) * (flight.end - flight.entered) >= flight.end - flight.start;
}

std::vector<Passage> passages_in(const Job& job, const Parts& parts, Evidence& evidence) {
  std::ranges::sort(evidence.flights);
  std::ranges::sort(evidence.attendances, {},
                    [](const Attendance& one) { return std::pair(one.collective, one.member.rank); });
  std::vector<Passage> passages;
  Crossings crossings(job, parts);
  for_each_run(
      std::span(evidence.flights),
      [](const Flight& flight) { return std::pair(flight.receiver, flight.call); },
      [&](std::span<const Flight> flights) { passages.push_back(passage_of(flights)); });
  for_each_run(
      std::span(evidence.attendances), &Attendance::collective,
      [&](std::span<const Attendance> members) { passages.push_back(passage_of(members, crossings)); });
  for (Passage& passage : passages) {
    Time inside{};
    for (const auto& [from, to] : evidence.slices)
      inside += std::max(std::min(passage.to, std::max(to, passage.from)) -
                             std::max(passage.from, std::min(from, passage.to)),
                         Time{});
    passage.weight = part_of(inside, passage.to - passage.from);
  }
  return passages;
}

std::vector<Leg> legs_of(const Job& job, const Parts& parts, const Evidence& evidence,
                         std::span<const Passage> passages, bool one_link) {
  std::vector<Leg> legs;
  Crossings crossings(job, parts);
  for (std::uint32_t index = 0; index < passages.size(); ++index) {
    if (!passages[index].members.empty()) add_collective(passages[index], index, crossings, legs);
    for (const Flight& flight : passages[index].flights) {
      if (parts[flight.sender] == parts[flight.receiver]) continue;
      const bool shows_rate = flight.bytes > latency_bound_bytes && was_awaited(flight);
      for (const std::uint32_t link : {2 * parts[flight.sender], 2 * parts[flight.receiver] + 1})
        legs.push_back(
            {link, index, flight.start, flight.end, static_cast<double>(flight.bytes), shows_rate});
    }
  }
  if (one_link) std::erase_if(legs, [](const Leg& leg) { return leg.link % 2 == 1; });
  for (Leg& leg : legs) {
    leg.load = leg.bytes;
    if (one_link) leg.link = 0;
  }
  for_each_link(std::span(legs), [&](const std::vector<Leg*>& own) { add_loads(own, evidence); });
  return legs;
}

std::vector<ShownRate> rates_shown(std::span<const Leg> legs, std::span<const Passage> passages,
                                   std::size_t parts, double latency) {
  std::vector<ShownRate> rates(parts);
  for_each_link(legs, [&](const std::vector<const Leg*>& own) {
    ShownRate& best = rates[own[0]->part()];
    best = std::ranges::max(best, rate_of_link(own, passages, latency), {}, &ShownRate::rate);
  });
  return rates;
}

}  // namespace mpiwhy::links
