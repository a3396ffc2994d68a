#include "analyzer/findings/findings.hpp"

#include "analyzer/findings/rules.hpp"

namespace mpiwhy {
namespace {

rules::Explanations apply_rule(const Run& run, Cause cause) {
  switch (cause) {
    case Cause::startup: return rules::startup(run);
    case Cause::shutdown: return rules::shutdown(run);
    case Cause::cpu_contention: return rules::cpu_contention(run);
    case Cause::blocked: return rules::blocked(run);
    case Cause::mpi_io: return rules::mpi_io(run);
    case Cause::network: return rules::network(run);
    case Cause::local_communication: return rules::local_communication(run);
    case Cause::serialization: return rules::serialization(run);
    case Cause::imbalance: return rules::imbalance(run);
    case Cause::compute: break;
  }
  return {};
}

// Each explanation's part of `total`, in seconds.
std::vector<double> shares_of(const rules::Explanations& explanations, double total) {
  Time all{};
  for (const Explanation& one : explanations) all += one.lost;
  std::vector<double> shares;
  for (const Explanation& one : explanations) shares.push_back(total * part_of(one.lost, all));
  return shares;
}

// The largest reason speaks first, then each other that would be a finding by itself.
Finding composed(Cause cause, double total, rules::Explanations explanations, double worth_telling) {
  std::ranges::stable_sort(explanations, std::greater(), &Explanation::lost);
  const std::vector<double> shares = shares_of(explanations, total);
  Finding finding = finding_of(cause, total, explanations[0]);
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
  }
  return finding;
}

}  // namespace

std::string_view doubt_about(const Run& run, Cause cause) {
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

Finding finding_of(Cause cause, double seconds, Explanation explanation) {
  return {.cause = cause,
          .seconds = seconds,
          .parts = {{explanation.reason, seconds, explanation.ranks}},
          .ranks = explanation.ranks,
          .evidence = std::move(explanation.evidence),
          .advice = std::move(explanation.advice)};
}

std::optional<Finding> explain_excess(const Run& run, const Run& base, double factor, Cause cause,
                                      double seconds) {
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
  return composed(cause, seconds, std::move(own), least_finding_share * mpiwhy::seconds(run.wall));
}

std::vector<Finding> findings_of(const Run& run) {
  const double least = least_finding_share * seconds(run.wall);
  std::vector<Finding> findings;
  for (const Cause cause : all_causes) {
    const double lost = run.causes.or_zero(cause);
    if (lost <= 0 || lost < least || cause == Cause::compute || !doubt_about(run, cause).empty()) continue;
    findings.push_back(composed(cause, lost, apply_rule(run, cause), least));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds);
  return findings;
}

}  // namespace mpiwhy
