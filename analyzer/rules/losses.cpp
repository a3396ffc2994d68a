#include "analyzer/rules/losses.hpp"

#include "analyzer/model/hang.hpp"
#include "analyzer/rules/chance.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/rules/rules.hpp"
#include "analyzer/rules/time_span.hpp"

namespace mpiwhy {
namespace {

// Every program spends a little in the kernel. Less than this share of a finding's least size is left out.
constexpr double least_part_of_a_finding = 0.5;

// What chance and the cores' speed take is no fault of the job's. Past this share, the user must hear of it.
constexpr double least_share_by_chance = 0.25;

void scale_to(Explanations& explanations, double total) {
  const double all = seconds_of(explanations);
  for (Explanation& one : explanations) one.seconds = all > 0 ? total * (one.seconds / all) : 0;
}

// The other causes all lie in this part of the wall time.
double advancing_seconds(const Run& run) { return seconds(run.wall) - run.causes.or_zero(Cause::hang); }

// A job that hangs at once has shown too little to judge by shares.
double at_least_notable(const Run& run, double least) {
  return run.causes[Cause::hang] ? std::max(least, seconds(least_hang)) : least;
}

// The share of the run from when the loss sets in; 1 unless it does so late, and lasts to the end.
double part_with_loss(const Run& run, Cause cause) {
  const std::optional<Interval> when = cause == Cause::shutdown ? std::nullopt : time_span_of(run, cause);
  return when && when->end >= run.start + run.wall ? part_of(when->length(), run.wall) : 1;
}

// A fault that sets in late has cost little so far, but a longer run would go on paying for it.
double least_loss(const Run& run, double part) {
  constexpr double times_as_costly = 4, part_of_usual = 0.4;
  return at_least_notable(run, least_finding_share * advancing_seconds(run) *
                                   std::clamp(times_as_costly * part, part_of_usual, 1.0));
}

Loss with_launcher(const Run& run, Cause cause, double in_wall, double in_launcher, Explanations found) {
  scale_to(found, std::max(in_wall, 0.0));
  if (in_launcher > 0)
    found.push_back({.reason = Reason::launcher,
                     .seconds = in_launcher,
                     .evidence = evidence::SlowLauncher{run.launch.value_or(Time{})}});
  return loss_of(cause, in_wall + in_launcher, std::move(found));
}

// Assumed seconds are never added to known ones. Beside those, an assumed reason keeps only its advice.
std::optional<Loss> lost_computing(const Run& run, double least) {
  Explanations known, assumed;
  for (Explanation& one : explanations_of(run, Cause::compute)) {
    const bool is_assumed = one.basis == Basis::assumed;
    if (one.seconds >= (is_assumed ? least : least_part_of_a_finding * least))
      (is_assumed ? assumed : known).push_back(std::move(one));
  }
  if (std::ranges::any_of(known, [&](const Explanation& one) { return one.seconds >= least; })) {
    for (Explanation& one : assumed) known.emplace_back(std::move(one)).seconds = 0;
  } else {
    known = std::move(assumed);
  }
  const double total = std::min(seconds_of(known), computing_of(run));
  if (total <= 0) return std::nullopt;
  Loss loss = loss_of(Cause::compute, total, std::move(known));
  for (const Explanation& one : loss.explanations) {
    if (one.seconds > 0) loss.basis = std::max(loss.basis, one.basis);
  }
  return loss;
}

}  // namespace

Explanations explanations_of(const Run& run, Cause cause) {
  const double all = cause == Cause::compute ? computing_of(run) : run.causes.or_zero(cause);
  Explanations found;
  for (const auto& [its_cause, rule] : rules::all_rules) {
    if (its_cause != cause) continue;
    const double unexplained = std::max(all - seconds_of(found), 0.0);
    std::ranges::move(rule(run, unexplained), std::back_inserter(found));
  }
  return found;
}

Explanations grown_explanations(Explanations found, const Run& base, double factor, Cause cause) {
  const Explanations earlier = explanations_of(base, cause);
  for (Explanation& one : found) {
    const auto same = std::ranges::find(earlier, one.reason, &Explanation::reason);
    if (same != earlier.end()) one.seconds = std::max(one.seconds - factor * same->seconds, 0.0);
  }
  return found;
}

Loss loss_of(Cause cause, double seconds, Explanations explanations) {
  if (seconds_of(explanations) <= 0) explanations.push_back({.seconds = seconds});
  scale_to(explanations, seconds);
  std::ranges::stable_sort(explanations, std::greater(), &Explanation::seconds);
  return {.cause = cause, .seconds = seconds, .explanations = std::move(explanations)};
}

std::optional<Loss> extra_loss(const Run& run, const Run& base, double factor, Cause cause, double seconds,
                               double in_launcher) {
  if (doubt_about(run, cause)) return std::nullopt;
  const Explanations own = explanations_of(run, cause);
  if (own.empty()) return std::nullopt;
  const Explanations grown = grown_explanations(own, base, factor, cause);
  return with_launcher(run, cause, seconds - in_launcher, in_launcher, seconds_of(grown) > 0 ? grown : own);
}

std::vector<Loss> losses_of(const Run& run) {
  std::vector<Loss> losses;
  for (const Cause cause : all_causes) {
    // Untraced time is not known to be lost, though it may be where two runs differ.
    if (cause == Cause::compute || cause == Cause::untraced) continue;
    // A hang is no loss among others. Without it the job would have run for longer, so start-up has no known
    // share.
    if (run.causes[Cause::hang] && (cause == Cause::hang || cause == Cause::startup)) continue;
    const double priced = run.causes.or_zero(cause), part = part_with_loss(run, cause),
                 least = least_loss(run, part);
    const double in_wall = priced < least || doubt_about(run, cause) ? 0 : priced;
    const double in_launcher = cause == Cause::startup ? seconds(long_launch(run)) : 0;
    if (in_wall + in_launcher <= 0 || is_brief_start_or_end(cause, in_wall + in_launcher)) continue;
    Explanations found = explanations_of(run, cause);
    if (const double by_chance = discount_chance(run, cause, part, least, found); by_chance > 0) {
      if (seconds_of(found) < least && by_chance < least_share_by_chance * advancing_seconds(run)) continue;
      found.push_back({.seconds = by_chance, .evidence = evidence::UnevenCores{}});
    }
    losses.push_back(with_launcher(run, cause, in_wall, in_launcher, std::move(found)));
  }
  if (auto loss = lost_computing(run, at_least_notable(run, least_finding_share * advancing_seconds(run))))
    losses.push_back(std::move(*loss));
  for (Loss& loss : losses) loss.when = time_span_of(run, loss.cause);
  std::ranges::stable_sort(losses, std::greater(), [](const Loss& loss) {
    return std::pair(loss.basis != Basis::assumed, loss.seconds);
  });
  return losses;
}

}  // namespace mpiwhy
