#include "analyzer/compare/diff.hpp"

#include <cmath>

#include "analyzer/compare/repeated_traces.hpp"
#include "analyzer/compare/speedup.hpp"
#include "analyzer/compare/traffic_changes.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/rules/extra_computing.hpp"
#include "analyzer/rules/losses.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/findings.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::compare {
namespace {

constexpr std::size_t most_movers = 10;
// No cause is steady to this share of the wall time.
constexpr double jitter = 0.005;

using Movers = std::map<std::string, Mover>;

void add_times(const Run& run, double Mover::*side, Movers& functions, Movers& sites, Movers& code) {
  const auto ranks = static_cast<double>(run.ranks.size());
  for (const auto& [name, figures] : functions_of(run)) functions[name].*side = seconds(figures.time) / ranks;
  for (const SiteFigures& site : run.sites)
    sites[phrases::call(run, site.site)].*side += seconds(site.time) / ranks;
  for (const FunctionSpread& function : code_of(run)) {
    Mover& mover = code[function.name];
    if (function.seconds > std::max(mover.a, mover.b)) mover.library = function.library;
    mover.*side += function.seconds;
  }
}

std::vector<Mover> largest_changes(const Movers& by_name) {
  std::vector<Mover> movers;
  for (const auto& [name, mover] : by_name) {
    if (mover.a != mover.b) movers.push_back({name, mover.a, mover.b, mover.library});
  }
  std::ranges::stable_sort(movers, std::greater(),
                           [](const Mover& mover) { return std::abs(mover.b - mover.a); });
  movers.resize(std::min(movers.size(), most_movers));
  return movers;
}

// The seconds of a finding are B's less A's.
void negate(Finding& finding) {
  finding.seconds = -finding.seconds;
  for (Part& part : finding.parts) part.seconds = -part.seconds;
  for (CodeShare& code : finding.code) code.seconds = -code.seconds;
  for (PlaceShare& place : finding.places) place.scale(-1);
}

std::optional<Loss> loss_of_slower(const Diff& diff, const Run& slower, const Run& faster, Cause cause) {
  const double sign = diff.delta > 0 ? 1 : -1, more = sign * diff.causes.or_zero(cause);
  if (cause != Cause::compute)
    return extra_loss(slower, faster, 1, cause, more,
                      cause == Cause::startup ? sign * seconds(diff.launch_b - diff.launch_a) : 0);
  const auto computing = more_computing(slower, faster, 1, more, sign * diff.delta);
  if (!computing) return std::nullopt;
  const bool is_on_more_hosts = slower.job->ranks.size() == faster.job->ranks.size() &&
                                slower.job->hosts.size() < faster.job->hosts.size() &&
                                mismatches(slower, faster, true).empty();
  return extra_computing({.run = slower,
                          .base = faster,
                          .same_ranks = is_on_more_hosts ? &faster : nullptr,
                          .has_more_traffic = has_costly_traffic(slower, faster)},
                         *computing);
}

std::vector<Finding> findings_for(const Diff& diff) {
  const bool b_slower = diff.delta > 0;
  const Run& slower = b_slower ? diff.b : diff.a;
  const Run& faster = b_slower ? diff.a : diff.b;
  std::vector<Finding> findings;
  for (const Cause cause : main_causes(diff.causes, more_recording(diff.b, diff.a, 1), diff.delta)) {
    if (std::abs(diff.causes.or_zero(cause)) < jitter * seconds(slower.wall)) continue;
    const auto loss = loss_of_slower(diff, slower, faster, cause);
    if (!loss) continue;
    Finding& finding = findings.emplace_back(finding_of(slower, *loss));
    if (is_communication(cause) && has_costly_traffic(slower, faster))
      wording::advise_on_traffic(traffic_against(slower, faster), finding);
    if (!b_slower) negate(finding);
  }
  return findings;
}

std::string placement_change(const Run& a, const Run& b) {
  if (a.job->hosts.size() != b.job->hosts.size())
    return fmt::format("{} to {}", words::counted(a.job->hosts.size(), "host"), b.job->hosts.size());
  return "which ranks share a host";
}

// The one difference that could bring the largest cause about. A setting that merely differs is no such.
std::string lead_of(const Diff& diff) {
  const Finding& first = diff.findings[0];
  if (diff.a.job->ranks.size() != diff.b.job->ranks.size())
    return fmt::format("{} to {}", words::counted(diff.a.job->ranks.size(), "rank"),
                       diff.b.job->ranks.size());
  std::vector<std::string> bearing;  // kinds or names, the likeliest first
  switch (first.cause) {
    case Cause::startup:
    case Cause::shutdown: bearing = {"launcher", "library"}; break;
    case Cause::cpu_contention: bearing = {"binding", "OMP_NUM_THREADS", "CPU quota", "rank map"}; break;
    case Cause::blocked:
    case Cause::mpi_io: bearing = {"file system", "arguments"}; break;
    case Cause::network:
    case Cause::local_communication:
      bearing = {"rank map", "transport", "link speed", "library", "arguments"};
      break;
    default: bearing = {"arguments", "OMP_NUM_THREADS", "CPU model", "rank map"};
  }
  if (first.fix) bearing.insert(bearing.begin(), first.fix->remove.begin(), first.fix->remove.end());
  for (const std::string& wanted : bearing) {
    for (const Difference& difference : diff.differences) {
      const std::string &kind = difference.kind, &name = difference.name;
      if (kind != wanted && name != wanted) continue;
      if (kind == "placement") return placement_change(diff.a, diff.b);
      if (kind == "binding" || kind == "arguments") return "the " + kind;
      const wording::DifferenceWords shown = wording::in_words(difference);
      return fmt::format("{}{}, from {} to {}", kind == "environment" ? "" : "the ", name, shown.a, shown.b);
    }
  }
  return "";
}

std::string diff_verdict(const Diff& diff) {
  if (diff.identical)
    return "A and B are the same data, so there is nothing to compare. Was one trace copied twice?";
  for (const Run* run : {&diff.b, &diff.a}) {
    if (ended_early(*run))
      return fmt::format(
          "{} did not finish, so the two cannot be compared. `mpiwhy report {}` shows where it stopped.",
          run == &diff.a ? "A" : "B", words::shell_word(run->name));
  }
  if (diff.other_work)
    return fmt::format("A and B did not do the same work, so their times cannot be compared: {}. {}",
                       *diff.other_work, same_work_hint);
  const std::string change =
      diff.change >= 1 ? fmt::format("is slower: it takes {} as A", wording::times_as_long(diff.change))
                       : fmt::format("is {} {} than A", words::percent(std::abs(diff.change)),
                                     diff.delta >= 0 ? "slower" : "faster");
  std::string verdict =
      fmt::format("B {} ({} against {}{}).", change, phrases::time(diff.b.whole_wall() + diff.launch_b),
                  phrases::time(diff.a.whole_wall() + diff.launch_a),
                  diff.launch_a + diff.launch_b > Time{} ? ", with the launcher's time" : "");
  if (diff.a.clipped_at || diff.b.clipped_at)
    return verdict +
           " A timeline stops early, so the traces cannot tell why; record with a larger --max-size.";
  if (diff.repeats.hides_change())
    return fmt::format("B cannot be told from A: they differ by {}, and repeats of one side by {}. {}",
                       words::seconds(std::abs(diff.delta)), words::seconds(diff.repeats.spread()),
                       "More repeats would show a smaller change.");
  if (diff.repeats.is_real())
    verdict +=
        fmt::format(" That is real: repeats differ by only {}.", words::seconds(diff.repeats.spread()));
  else if (diff.repeats.are_several())
    verdict +=
        fmt::format(" It takes {} runs of each to tell that from noise.", RepeatTimes::fewest_for_a_test);
  else if (std::abs(diff.change) < usual_noise)
    return verdict + " One run of each cannot tell that from noise.";
  if (diff.delta > 0 ? has_costly_traffic(diff.b, diff.a) : has_costly_traffic(diff.a, diff.b))
    verdict += fmt::format(" It {}.", wording::phrase_of(traffic_against(diff.b, diff.a)));
  const double recording = more_recording(diff.b, diff.a, 1);
  const bool by_recording = recording / diff.delta >= least_finding_share &&
                            std::abs(recording) >= jitter * seconds(std::max(diff.a.wall, diff.b.wall));
  if (by_recording)
    verdict += fmt::format(" Recording itself took about {} {} in B.", words::seconds(std::abs(recording)),
                           recording > 0 ? "more" : "less");
  if (diff.findings.empty()) return verdict + (by_recording ? "" : " The traces cannot tell why.");
  const Finding& first = diff.findings[0];
  verdict += fmt::format(" The time {} {}: {}{}.", diff.delta >= 0 ? "went to" : "was saved on",
                         first.phrase(), words::seconds(std::abs(first.seconds)),
                         first.seconds / diff.delta > 1 + least_finding_share
                             ? ", of which other causes made up a part"
                         : first.seconds / diff.delta >= 1 ? ", which is all of the difference"
                                                           : " of " + words::seconds(std::abs(diff.delta)));
  if (first.reason() == Reason::slower_code && !first.code.empty())
    verdict += fmt::format(" The largest change is in {}.",
                           phrases::function(diff.delta >= 0 ? diff.b : diff.a, first.code[0]));
  const std::string lead = lead_of(diff);
  return lead.empty() ? verdict : fmt::format("{} What changed: {}.", verdict, lead);
}

Diff compared(Run a, Run b, RepeatTimes repeats, const WorkRules& rules) {
  Diff diff{.identical = is_same_data(a, b),
            .other_work = ended_early(a) || ended_early(b) ? std::nullopt : difference_in_steps(a, b, rules),
            .repeats = std::move(repeats),
            .delta = seconds(b.whole_wall() - a.whole_wall()),
            .causes = excess_of(b, a, 1),
            .differences = differences_of(a, b),
            .warnings = mismatches(a, b, true)};
  std::ranges::move(traffic_differences(a, b), std::back_inserter(diff.differences));
  if (a.launch && b.launch && long_launch(a) + long_launch(b) > Time{}) {
    diff.launch_a = *a.launch;
    diff.launch_b = *b.launch;
    diff.delta += seconds(*b.launch - *a.launch);
    if (auto& startup = diff.causes[Cause::startup]) *startup += seconds(*b.launch - *a.launch);
  }
  diff.change = a.wall > Time{} ? diff.delta / seconds(a.whole_wall() + diff.launch_a) : 0;
  if (a.job->ranks.size() != b.job->ranks.size()) {
    diff.warnings.push_back(fmt::format(
        "{} and {} may not be comparable: they have {} and {} ranks. `mpiwhy scaling` compares sizes.",
        a.name, b.name, a.job->ranks.size(), b.job->ranks.size()));
  }
  if (diff.identical) diff.warnings.push_back(fmt::format("{} and {} are the same data.", a.name, b.name));
  add_caveats(a, diff.warnings);
  if (!diff.identical) add_caveats(b, diff.warnings);

  Movers functions;
  Movers sites;
  Movers code;
  add_times(a, &Mover::a, functions, sites, code);
  add_times(b, &Mover::b, functions, sites, code);
  diff.functions = largest_changes(functions);
  diff.call_sites = largest_changes(sites);
  if (a.has_profile() && b.has_profile()) diff.code = largest_changes(code);
  diff.places = diff.delta >= 0 ? grown_places(places_of(b), places_of(a), 1)
                                : grown_places(places_of(a), places_of(b), 1);
  diff.places.resize(std::min(diff.places.size(), most_movers));
  for (PlaceShare& place : diff.places) place.scale(diff.delta >= 0 ? 1 : -1);
  diff.a = std::move(a);
  diff.b = std::move(b);
  if (!diff.other_work && !diff.repeats.hides_change()) diff.findings = findings_for(diff);
  diff.verdict = diff_verdict(diff);
  return diff;
}

}  // namespace

bool Diff::is_comparable() const { return !other_work && !ended_early(a) && !ended_early(b); }

Diff diff_of(std::vector<Run> a, std::vector<Run> b, const WorkRules& rules) {
  std::vector<std::string> warnings;
  a = true_repeats(std::move(a), rules, warnings);
  b = true_repeats(std::move(b), rules, warnings);
  const RepeatTimes repeats{walls_of(a, warnings), walls_of(b, warnings)};
  Diff diff = compared(std::move(a[RepeatTimes::middle_of(repeats.a)]),
                       std::move(b[RepeatTimes::middle_of(repeats.b)]), repeats, rules);
  diff.warnings.insert(diff.warnings.end(), warnings.begin(), warnings.end());
  return diff;
}

}  // namespace mpiwhy::compare
