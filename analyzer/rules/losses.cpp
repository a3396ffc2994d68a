#include "analyzer/rules/losses.hpp"

#include "analyzer/rules/rules.hpp"
#include "analyzer/rules/time_span.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t most_functions = 10;
// Every program spends a little in the kernel. Less than this share of a finding's least size is left out.
constexpr double least_part_of_a_finding = 0.5;

rules::Explanations explanations_of(const Run& run, Cause cause) {
  switch (cause) {
    case Cause::startup: return rules::startup(run);
    case Cause::shutdown: return rules::shutdown(run);
    case Cause::cpu_contention: return rules::cpu_contention(run);
    case Cause::blocked: return rules::blocked(run);
    case Cause::mpi_io: return rules::mpi_io(run);
    case Cause::network: return rules::network(run);
    case Cause::local_communication: return rules::local_communication(run);
    case Cause::untraced: return rules::untraced(run);
    case Cause::serialization: return rules::serialization(run);
    case Cause::imbalance: return rules::imbalance(run);
    case Cause::compute: break;
  }
  return rules::compute(run);
}

// Each explanation's part of `total`, in seconds.
std::vector<double> shares_of(const rules::Explanations& explanations, double total) {
  Time all{};
  for (const Explanation& one : explanations) all += one.lost;
  std::vector<double> shares;
  for (const Explanation& one : explanations) shares.push_back(total * part_of(one.lost, all));
  return shares;
}

// With the seconds that each fix saves.
rules::Explanations apply_rule(const Run& run, Cause cause) {
  rules::Explanations found = explanations_of(run, cause);
  const std::vector<double> shares = shares_of(found, run.causes.or_zero(cause));
  for (std::size_t i = 0; i < found.size(); ++i) {
    Explanation& one = found[i];
    const double whole_part = cause == Cause::compute ? seconds(one.lost) : shares[i];
    for (Fix& other : one.other_fixes) other.saves = other.saves.value_or(whole_part);
    if (one.fix && !one.fix->saves) one.fix->saves = whole_part;
    if (one.fix && one.fix->saves <= 0) one.fix.reset();
    if (one.fix)
      one.advice += fmt::format(" That should save about {}.", words::seconds(one.fix->saves.value_or(0)));
  }
  return found;
}

// The largest reason speaks first, then each other that would be a finding by itself.
Finding composed(const Run& run, Cause cause, double total, rules::Explanations explanations,
                 double worth_telling) {
  std::ranges::stable_sort(explanations, std::greater(), &Explanation::lost);
  const std::vector<double> shares = shares_of(explanations, total);
  const Explanation& first = explanations[0];
  Finding finding{.cause = cause,
                  .seconds = total,
                  .parts = {{first.reason, total, first.ranks}},
                  .ranks = first.ranks,
                  .evidence = first.evidence,
                  .advice = first.advice,
                  .code = first.code,
                  .fix = first.fix};
  for (std::size_t i = 1; i < shares.size() && shares[i] != 0; ++i) {
    const Explanation& next = explanations[i];
    finding.parts[0].seconds = shares[0];
    finding.parts.push_back({next.reason, shares[i], next.ranks});
    if (std::abs(shares[i]) < worth_telling) continue;
    std::vector<Rank> ranks;
    std::ranges::set_union(finding.ranks, next.ranks, std::back_inserter(ranks));
    finding.ranks = std::move(ranks);
    finding.evidence +=
        fmt::format(" Besides, {} of it {}: {}", words::seconds(std::abs(shares[i])),
                    next.reason ? fmt::format("is {}", row_of(*next.reason).phrase) : "has no known reason",
                    next.evidence);
    finding.advice += fmt::format(" For the {}: {}", words::seconds(std::abs(shares[i])), next.advice);
    if (next.fix && (!finding.fix || next.fix->saves > finding.fix->saves)) finding.fix = next.fix;
    for (const CodeShare& code : next.code) {
      if (std::ranges::count(finding.code, code.name, &CodeShare::name) == 0) finding.code.push_back(code);
    }
  }
  for (const Explanation& one : explanations) {
    if (one.fix && !(finding.fix && one.fix->is_like(*finding.fix))) finding.other_fixes.push_back(*one.fix);
    finding.other_fixes.insert(finding.other_fixes.end(), one.other_fixes.begin(), one.other_fixes.end());
  }
  std::erase_if(finding.other_fixes, [&](const Fix& other) { return other.saves < worth_telling; });
  std::ranges::stable_sort(finding.code, std::greater(), &CodeShare::seconds);
  finding.code.resize(std::min(finding.code.size(), most_functions));
  for (CodeShare& code : finding.code) code.seconds = std::copysign(code.seconds, total);
  std::set<std::string> hosts;
  for (const Rank rank : first.ranks) hosts.insert(run.host_of(rank));
  if (run.job->hosts_known) finding.hosts.assign(hosts.begin(), hosts.end());
  return finding;
}

// Gives the explanations their seconds of `total`, and adds the launcher's.
void add_launcher(const Run& run, rules::Explanations& explanations, double total, double in_launcher) {
  const std::vector<double> shares = shares_of(explanations, std::max(total, 0.0));
  for (std::size_t i = 0; i < shares.size(); ++i) explanations[i].lost = from_seconds(shares[i]);
  explanations.emplace_back(rules::launcher(run)).lost = from_seconds(in_launcher);
}

// Operations are matched by their order, so those after a missing one get the wrong partners.
bool communicated_across_pauses(const Run& run) {
  if (!run.causes[Cause::untraced] || run.estimate) return false;
  const Quality quality = run.sum(&RankFigures::quality);
  return quality.unmatched_sends + quality.unmatched_receives + run.traffic.unmatched_collectives > 0;
}

std::optional<Finding> compute_finding(const Run& run, double least) {
  rules::Explanations found = apply_rule(run, Cause::compute);
  std::erase_if(found,
                [&](const Explanation& one) { return seconds(one.lost) < least_part_of_a_finding * least; });
  if (found.empty() || seconds(std::ranges::max(found, {}, &Explanation::lost).lost) < least)
    return std::nullopt;
  double total = 0;
  for (const Explanation& one : found) total += seconds(one.lost);
  return composed(run, Cause::compute, std::min(total, run.causes.or_zero(Cause::compute)), std::move(found),
                  least);
}

}  // namespace

std::string_view doubt_about(const Run& run, Cause cause) {
  const bool rests_on_matching =
      cause == Cause::network || cause == Cause::local_communication || cause == Cause::serialization;
  if (rests_on_matching && communicated_across_pauses(run))
    return "ranks communicated with others whose recording was paused, so the trace cannot tell who waited "
           "for whom";
  if (cause == Cause::imbalance || cause == Cause::serialization) {
    const Time half = from_seconds(run.causes.or_zero(cause) / 2);
    for (const Unfinished& call : run.unfinished) {
      if (run.start + run.wall - call.since > half)
        return "some ranks were stuck in a call while others went on, as in a hang";
    }
    const Time last_start = run.most(&RankFigures::start);
    if (!run.causes[Cause::startup] && last_start - run.start > half)
      return "the ranks' traces start at different times";
    return "";
  }
  Time Transfers::*kind = nullptr;
  if (cause == Cause::network) kind = &Transfers::network;
  if (cause == Cause::local_communication) kind = &Transfers::local;
  if (cause == Cause::mpi_io) kind = &Transfers::file;
  if (kind == nullptr ||
      run.sum(&RankFigures::unexplained).*kind <= run.sum(&RankFigures::transfers).*kind / 2)
    return "";
  return "most of it is in calls that never returned, found nothing, or whose partner the trace does not "
         "show, so it may be waiting";
}

Time long_launch(const Run& run) {
  // Launchers need a few tenths of a second to start even one rank.
  constexpr Time usual = std::chrono::milliseconds(500);
  const Time launch = run.launch.value_or(Time{});
  return launch >= usual && part_of(launch, run.whole_wall()) >= least_finding_share ? launch : Time{};
}

// By name alone, since an upgrade moves a function to another library.
std::vector<CodeShare> grown_code(std::span<const FunctionSpread> run, std::span<const FunctionSpread> base,
                                  double factor) {
  std::map<std::string, CodeShare> by_name;
  for (const FunctionSpread& code : run) {
    if (const auto [entry, added] = by_name.try_emplace(code.name, code); !added)
      entry->second.seconds += code.seconds;
  }
  for (const FunctionSpread& code : base) {
    if (const auto same = by_name.find(code.name); same != by_name.end())
      same->second.seconds -= factor * code.seconds;
  }
  std::vector<CodeShare> grown;
  for (const auto& [name, code] : by_name) {
    if (code.seconds > 0) grown.push_back(code);
  }
  std::ranges::stable_sort(grown, std::greater(), &CodeShare::seconds);
  return grown;
}

Finding explain_compute_excess(const Run& run, const Run& base, double factor, double seconds,
                               bool counts_idle_cores,
                               const std::function<Explanation(double seconds)>& otherwise) {
  const bool comparable = run.has_profile() && base.has_profile();
  rules::Explanations found = comparable ? apply_rule(run, Cause::compute) : rules::Explanations();
  const rules::Explanations earlier = comparable ? rules::compute(base) : rules::Explanations();
  Time rest = from_seconds(std::abs(seconds));
  const Time least = scaled(rest, least_finding_share);
  for (Explanation& one : found) {
    const auto same = std::ranges::find(earlier, one.reason, &Explanation::reason);
    if (same != earlier.end()) one.lost -= scaled(same->lost, factor);
    if (one.lost < least || (one.reason == Reason::idle_cores && !counts_idle_cores)) one.lost = {};
    rest -= one.lost;
  }
  // A function that faults has grown too, and must not be blamed for that a second time.
  const bool is_most = 2 * mpiwhy::seconds(rest) >= std::abs(seconds);
  const Explanation untold{.evidence = "That is outside the kernel.",
                           .advice = "Compare the runs again once the rest is cured."};
  if (rest >= least)
    found.emplace_back(is_most ? otherwise(mpiwhy::seconds(rest)) : untold).lost = std::max(rest, Time(1));
  return composed(run, Cause::compute, seconds, std::move(found),
                  least_finding_share * mpiwhy::seconds(run.wall));
}

std::optional<Finding> explain_excess(const Run& run, const Run& base, double factor, Cause cause,
                                      double seconds, double in_launcher) {
  rules::Explanations own = doubt_about(run, cause).empty() ? apply_rule(run, cause) : rules::Explanations();
  if (own.empty()) return std::nullopt;
  // A reason that both runs have explains only as much as it grew.
  if (own.size() > 1 && base.causes.or_zero(cause) > 0) {
    const rules::Explanations earlier = apply_rule(base, cause);
    const std::vector<double> before = shares_of(earlier, factor * base.causes.or_zero(cause));
    std::vector<double> growth = shares_of(own, run.causes.or_zero(cause));
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto same = std::ranges::find(earlier, own[i].reason, &Explanation::reason);
      if (same != earlier.end()) growth[i] -= before[same - earlier.begin()];
    }
    if (std::ranges::max(growth) > 0) {
      for (std::size_t i = 0; i < own.size(); ++i) own[i].lost = from_seconds(std::max(growth[i], 0.0));
    }
  }
  if (in_launcher > 0) add_launcher(run, own, std::abs(seconds) - in_launcher, in_launcher);
  return composed(run, cause, seconds, std::move(own),
                  least_finding_share * (mpiwhy::seconds(run.wall) + std::max(in_launcher, 0.0)));
}

std::vector<Finding> findings_of(const Run& run) {
  const double least = least_finding_share * seconds(run.wall);
  std::vector<Finding> findings;
  for (const Cause cause : all_causes) {
    double lost = run.causes.or_zero(cause);
    const double in_launcher = cause == Cause::startup ? seconds(long_launch(run)) : 0;
    // Untraced time is not known to be lost, though it may be where two runs differ.
    if (lost < least || cause == Cause::compute || cause == Cause::untraced ||
        !doubt_about(run, cause).empty())
      lost = 0;
    if (lost + in_launcher <= 0) continue;
    rules::Explanations found = apply_rule(run, cause);
    if (in_launcher > 0) add_launcher(run, found, lost, in_launcher);
    findings.push_back(composed(run, cause, lost + in_launcher, std::move(found),
                                least + least_finding_share * in_launcher));
  }
  if (auto finding = compute_finding(run, least)) findings.push_back(std::move(*finding));
  for (Finding& finding : findings) date(finding, run);
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  return findings;
}

}  // namespace mpiwhy
