#include "analyzer/rules/cause_places.hpp"

namespace mpiwhy {
namespace {

bool is_work(const Spent& spent) { return spent.how < Spending::asleep || spent.how == Spending::unsampled; }

}  // namespace

PlaceShares places_of(const Run& run, Cause cause, const SpentTest& test) {
  const Places& places = run.places;
  const auto ranks = static_cast<double>(run.ranks.size());
  const Rank busiest = std::ranges::max_element(run.ranks, {}, &RankFigures::useful)->rank;
  const auto of_mean_rank = [&](std::span<const Spent> times, Spending how) {
    return places.sum(times, [&](const Spent& spent) {
      return spent.how == how && test(spent) ? spent.seconds / ranks : 0;
    });
  };
  const auto on_path = [&](const SpentTest& kind) {
    return places.where(places.critical, [&](const Spent& spent) { return kind(spent) && test(spent); });
  };
  switch (cause) {
    case Cause::startup: return on_path([](const Spent& spent) { return spent.how == Spending::startup; });
    case Cause::shutdown: return on_path([](const Spent& spent) { return spent.how == Spending::shutdown; });
    case Cause::hang: return on_path([](const Spent& spent) { return spent.how == Spending::hang; });
    case Cause::cpu_contention:
      return on_path([](const Spent& spent) { return spent.how < Spending::startup; });
    case Cause::blocked: return of_mean_rank(places.outside, Spending::asleep);
    case Cause::mpi_io: return of_mean_rank(places.in_calls, Spending::file);
    case Cause::network: return of_mean_rank(places.in_calls, Spending::network);
    case Cause::local_communication: return of_mean_rank(places.in_calls, Spending::local);
    case Cause::untraced: return {};
    case Cause::serialization: return on_path(is_work);
    case Cause::imbalance:
    case Cause::compute: break;
  }
  if (places.outside.empty())
    return on_path([&](const Spent& spent) {
      return is_work(spent) && (cause == Cause::compute || spent.rank == busiest);
    });
  return places.sum(places.outside, [&](const Spent& spent) {
    const double mean = is_work(spent) && test(spent) ? spent.seconds / ranks : 0;
    return cause == Cause::compute ? mean : (spent.rank == busiest ? mean * ranks : 0) - mean;
  });
}

}  // namespace mpiwhy
