#include "analyzer/model/places.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace mpiwhy {
namespace {

struct PlaceSums {
  double seconds = 0;
  std::map<Activity, std::map<std::uint32_t, double>> activities;  // by function
  std::map<Rank, double> ranks;
  bool is_start_or_end = false;
  LimitShares limits;
};

constexpr auto value_of = [](const auto& entry) { return entry.second; };

void sort_by_seconds(PlaceShares& places) {
  std::erase_if(places, [](const PlaceShare& place) { return place.seconds <= 0; });
  std::ranges::stable_sort(places, std::greater(), &PlaceShare::seconds);
  for (PlaceShare& place : places)
    std::ranges::stable_sort(place.activities, std::greater(), &ActivityShare::seconds);
}

std::vector<Rank> notable_ranks(const std::map<Rank, double>& times) {
  std::vector<Rank> ranks;
  const double most = std::ranges::max_element(times, {}, value_of)->second;
  for (const auto& [rank, time] : times) {
    if (rank != no_rank && 3 * time >= most) ranks.push_back(rank);
  }
  return ranks;
}

// A loop that waits for memory has samples at its arithmetic too, so the core needs a clearer majority.
Limit limit_in(const LimitShares& limits) {
  constexpr double ten_samples = 0.1;
  const double all = std::accumulate(limits.seconds.begin(), limits.seconds.end(), 0.0);
  const double bandwidth = limits.of(Limit::memory_bandwidth), latency = limits.of(Limit::memory_latency);
  if (all < ten_samples) return Limit::unknown;
  if (2 * bandwidth > all) return Limit::memory_bandwidth;
  if (2 * latency > all) return Limit::memory_latency;
  return 5 * limits.of(Limit::core) > 3 * all && 8 * (bandwidth + latency) < all ? Limit::core
                                                                                 : Limit::unknown;
}

}  // namespace

void LimitShares::add(const Inspection& inspection, double time) {
  seconds[static_cast<std::size_t>(inspection.limit)] += time;
  if (inspection.working_set_mb > 0) in_memory += time;
  if (inspection.traffic_mb_per_s > 0) streaming += time;
  byte_seconds += 1e6 * inspection.working_set_mb * time;
  streamed_bytes += 1e6 * inspection.traffic_mb_per_s * time;
}

void LimitShares::add(const LimitShares& more, double factor) {
  for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] += factor * more.seconds[i];
  for (const auto field : {&LimitShares::in_memory, &LimitShares::streaming, &LimitShares::byte_seconds,
                           &LimitShares::streamed_bytes})
    this->*field += factor * more.*field;
}

// A loop in Python spends most of its time in the many small calls that the interpreter makes for it. Whole
// arrays would leave the interpreter nearly none.
const ActivityShare* PlaceShare::activity() const {
  if (activities.empty()) return nullptr;
  const int parts = activities[0].activity == Activity::interpreting ? 6 : 3;
  return parts * std::abs(activities[0].seconds) >= std::abs(seconds) ? activities.data() : nullptr;
}

void PlaceShare::scale(double factor) {
  seconds *= factor;
  limits.add(limits, factor - 1);
  for (ActivityShare& share : activities) share.seconds *= factor;
}

PlaceShares Places::sum(std::span<const Spent> times, const Weight& weight) const {
  std::map<std::uint32_t, PlaceSums> sums;
  for (const Spent& spent : times) {
    const double time = weight(spent);
    if (time == 0) continue;
    PlaceSums& sum = sums[spent.place];
    sum.seconds += time;
    sum.ranks[spent.rank] += time;
    if (time > 0) sum.limits.add(spent.inspection, time);
    sum.is_start_or_end = spent.how >= Spending::startup;
    if (spent.activity) sum.activities[*spent.activity][spent.function] += time;
  }
  PlaceShares places;
  for (const auto& [place, sum] : sums) {
    PlaceShare& share = places.emplace_back(PlaceShare{all[place],
                                                       sum.seconds,
                                                       {},
                                                       notable_ranks(sum.ranks),
                                                       sum.is_start_or_end,
                                                       sum.limits,
                                                       limit_in(sum.limits)});
    for (const auto& [activity, by_function] : sum.activities) {
      double time = 0;
      for (const auto& entry : by_function) time += entry.second;
      if (time > 0)
        share.activities.push_back({activity,
                                    functions[std::ranges::max_element(by_function, {}, value_of)->first],
                                    std::min(time, sum.seconds)});
    }
  }
  sort_by_seconds(places);
  return places;
}

double seconds_of(const PlaceShares& places) {
  double total = 0;
  for (const PlaceShare& place : places) total += place.seconds;
  return total;
}

PlaceShares by_identity(const PlaceShares& places) {
  PlaceShares result;
  std::map<std::string, std::size_t> indices;
  for (const PlaceShare& place : places) {
    const auto [index, is_new] = indices.try_emplace(place.identity(), result.size());
    PlaceShare& sum = is_new ? result.emplace_back(place) : result[index->second];
    if (is_new) continue;
    sum.seconds += place.seconds;
    sum.limits.add(place.limits);
    sum.limit = limit_in(sum.limits);
    for (const ActivityShare& share : place.activities) {
      const auto same = std::ranges::find(sum.activities, share.activity, &ActivityShare::activity);
      if (same == sum.activities.end())
        sum.activities.push_back(share);
      else
        same->seconds += share.seconds;
    }
  }
  sort_by_seconds(result);
  return result;
}

PlaceShares grown_places(const PlaceShares& places, const PlaceShares& base, double factor) {
  std::map<std::string, double> before;
  for (const PlaceShare& place : base) before[place.identity()] += factor * place.seconds;
  PlaceShares grown = by_identity(places);
  for (PlaceShare& place : grown) place.scale(1 - before[place.identity()] / place.seconds);
  sort_by_seconds(grown);
  return grown;
}

}  // namespace mpiwhy
