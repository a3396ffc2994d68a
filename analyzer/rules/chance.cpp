#include "analyzer/rules/chance.hpp"

namespace mpiwhy {
namespace {

// Programs feel a busy neighbour on their core more or less than the recorder's loop does. One that waits for
// the divider feels it most, but even that is not slowed by more than half.
constexpr double usual_sensitivity = 1.5, most_sensitivity = 3, most_by_a_neighbour = 1.5;
// The loop meets only some of a core's units, so this much of the speeds' variation is always left open.
constexpr double least_unseen = 0.5;

bool knows_speeds(const Run& run) {
  return std::ranges::all_of(run.ranks, [](const RankFigures& rank) { return rank.core_speed.mean_ns > 0; });
}

// The largest of so many values lies about this many standard deviations above their mean.
double usual_extreme(const Run& run) {
  return std::sqrt(2 * std::log(static_cast<double>(run.ranks.size())));
}

// The least that is left when each rank's time is corrected for its core's speed.
double imbalance_at_even_speed(const Run& run) {
  const auto ranks = static_cast<double>(run.ranks.size());
  const double usual = run.sum([](const RankFigures& rank) { return rank.core_speed.mean_ns; }) / ranks;
  const auto [idlest, busiest] = std::ranges::minmax(run.ranks, {}, &RankFigures::useful);
  const double sensitivity =
      busiest.useful <= scaled(idlest.useful, most_by_a_neighbour) ? most_sensitivity : usual_sensitivity;
  constexpr int tries = 12;
  double least = HUGE_VAL;
  for (int step = 0; step <= tries; ++step) {
    const auto corrected = [&](const RankFigures& rank) {
      return scaled(rank.useful, std::pow(usual / rank.core_speed.mean_ns, sensitivity * step / tries));
    };
    least = std::min(least, seconds(run.most(corrected)) - run.mean_seconds(corrected));
  }
  return least;
}

bool rests_on_lateness(const Explanation& one) {
  if (const auto* open = std::get_if<evidence::WorkOrHardware>(&one.evidence))
    return open->doubt == evidence::WorkOrHardware::Doubt::unlike_cores ||
           open->doubt == evidence::WorkOrHardware::Doubt::gpus;
  return one.reason == Reason::work || one.reason == Reason::moving_imbalance ||
         one.reason == Reason::noise || one.reason == Reason::pipeline ||
         std::holds_alternative<evidence::GpuTurns>(one.evidence) ||
         std::holds_alternative<evidence::UnknownTurns>(one.evidence);
}

}  // namespace

double seconds_by_chance(const Run& run, Cause cause) {
  const double variation = run.sum([](const RankFigures& rank) { return rank.core_speed.variation; }) /
                           static_cast<double>(run.ranks.size());
  const double by_speed = computing_of(run) * variation * usual_extreme(run) / 2;
  if (cause == Cause::serialization) return by_speed;
  const double at_random = seconds(run.course.turns.chance) * usual_extreme(run);
  if (!knows_speeds(run)) return at_random;
  // The loop is timed between calls, and says nothing of the middle of a long piece of work.
  const double unseen = std::ranges::max(run.ranks, {}, [](const RankFigures& rank) {
                          return rank.core_speed.unseen;
                        }).core_speed.unseen;
  return at_random + std::max(unseen, least_unseen) * by_speed +
         std::max(run.causes.or_zero(cause) - imbalance_at_even_speed(run), 0.0);
}

double discount_chance(const Run& run, Cause cause, double part, double least, Explanations& found) {
  if (cause != Cause::imbalance && cause != Cause::serialization) return 0;
  double doubtful = 0;
  for (const Explanation& one : found) doubtful += rests_on_lateness(one) ? one.seconds : 0;
  const double by_chance = part * seconds_by_chance(run, cause);
  if (by_chance <= 0 || doubtful - by_chance >= least) return 0;
  std::erase_if(found, rests_on_lateness);
  return doubtful;
}

}  // namespace mpiwhy
