#include "analyzer/compare/diff.hpp"

#include <cmath>

#include "analyzer/compare/speedup.hpp"
#include "analyzer/findings/advice.hpp"
#include "analyzer/findings/caveats.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::compare {
namespace {

constexpr std::size_t most_movers = 10;
// No cause is steady to this share of the wall time.
constexpr double jitter = 0.005;

bool is_same_data(const Run& a, const Run& b) {
  const auto same_rank = [](const RankFigures& x, const RankFigures& y) {
    return x.events == y.events && x.start == y.start && x.end == y.end &&
           x.communication == y.communication && x.useful == y.useful && x.sent == y.sent;
  };
  return a.causes.values == b.causes.values && std::ranges::equal(a.ranks, b.ranks, same_rank);
}

using Movers = std::map<std::string, Mover>;

void add_times(const Run& run, double Mover::*side, Movers& functions, Movers& sites) {
  const auto ranks = static_cast<double>(run.ranks.size());
  for (const auto& [name, figures] : functions_of(run)) functions[name].*side = seconds(figures.time) / ranks;
  for (const SiteFigures& site : run.sites)
    sites[phrases::call(run, site.site)].*side += seconds(site.time) / ranks;
}

std::vector<Mover> largest_changes(const Movers& by_name) {
  std::vector<Mover> movers;
  for (const auto& [name, mover] : by_name) {
    if (mover.a != mover.b) movers.push_back({name, mover.a, mover.b});
  }
  std::ranges::stable_sort(movers, std::greater(),
                           [](const Mover& mover) { return std::abs(mover.b - mover.a); });
  movers.resize(std::min(movers.size(), most_movers));
  return movers;
}

// The same calls taking longer to compute between is all that two runs show; only fuller hosts explain it.
Explanation explain_compute_change(const Run& slower, const Run& faster) {
  Explanation finding;
  for (const RankFigures& rank : slower.ranks) finding.ranks.push_back(rank.rank);
  const bool same_ranks = slower.job->ranks.size() == faster.job->ranks.size();
  const bool same_cpus = slower.job->hosts[0].cpu_model == faster.job->hosts[0].cpu_model;
  if (!slower.sampled() || !faster.sampled()) {
    finding.evidence = "The ranks spend that time outside MPI.";
    finding.advice = advice::record_to_settle;
  } else if (same_ranks && same_cpus && slower.job->hosts.size() < faster.job->hosts.size() &&
             mismatches(slower, faster, true).empty()) {
    finding.reason = Reason::node_contention;
    finding.evidence = fmt::format(
        "The same ranks compute for longer at {} than at {}: the cores slow down as a host fills.",
        layout_of(slower), layout_of(faster));
    finding.advice = fmt::format("Put fewer ranks on each host: try {}.",
                                 advice::ranks_per_host(*slower.job, ranks_by_host(faster)[0].size()));
  } else {
    finding.evidence =
        "The ranks are on their CPUs for that time, outside MPI. A trace cannot tell more work from slower "
        "cores.";
    finding.advice =
        "Run both again on the same hosts with the same input. If the gap stays, compare them with `perf "
        "stat`.";
  }
  return finding;
}

std::vector<Finding> findings_for(const Diff& diff) {
  const bool b_slower = diff.delta > 0;
  const Run& slower = b_slower ? diff.b : diff.a;
  const Run& faster = b_slower ? diff.a : diff.b;
  std::vector<Finding> findings;
  for (const Cause cause : main_causes(diff.causes, diff.delta)) {
    if (std::abs(diff.causes.or_zero(cause)) < jitter * seconds(slower.wall)) break;
    if (cause == Cause::compute && !computes_more(diff.b, diff.a, 1, diff.causes.or_zero(cause))) continue;
    const double change = diff.causes.or_zero(cause);
    auto finding = cause == Cause::compute ? finding_of(cause, change, explain_compute_change(slower, faster))
                                           : explain_excess(slower, faster, 1, cause, change);
    if (!finding) continue;
    finding->evidence =
        fmt::format("It costs {} in A and {} in B. In {}: {}", words::seconds(diff.a.causes.or_zero(cause)),
                    words::seconds(diff.b.causes.or_zero(cause)), b_slower ? "B" : "A", finding->evidence);
    findings.push_back(std::move(*finding));
  }
  return findings;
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
  std::string verdict =
      fmt::format("B is {} {} than A ({} against {}).", words::percent(std::abs(diff.change)),
                  diff.delta >= 0 ? "slower" : "faster", phrases::time(diff.b.whole_wall()),
                  phrases::time(diff.a.whole_wall()));
  if (diff.a.clipped_at || diff.b.clipped_at)
    return verdict +
           " A timeline stops early, so the traces cannot tell why; record with a larger --max-size.";
  if (std::abs(diff.change) < usual_noise) return verdict + " One run of each cannot tell that from noise.";
  if (diff.findings.empty()) return verdict + " The traces cannot tell why.";
  const Finding& first = diff.findings[0];
  verdict += fmt::format(" The time {} {} ({}): {}{}.", diff.delta >= 0 ? "went to" : "was saved on",
                         first.phrase(), name_of(first.cause), words::seconds(std::abs(first.seconds)),
                         first.seconds / diff.delta > 1 + least_finding_share
                             ? ", of which other causes made up a part"
                             : " of " + words::seconds(std::abs(diff.delta)));
  std::vector<std::string> leads;
  for (const Difference& difference : diff.differences) {
    leads.push_back(difference.kind == "environment" ? difference.name : "the " + difference.name);
  }
  if (leads.empty()) return verdict;
  return verdict +
         fmt::format(
             " The runs also differ in {}; that is only a lead, and the measured cause is the verdict.",
             words::list(leads));
}

}  // namespace

Diff diff_of(Run a, Run b) {
  Diff diff{.identical = is_same_data(a, b),
            .delta = seconds(b.whole_wall() - a.whole_wall()),
            .causes = excess_of(b, a, 1),
            .differences = differences_of(a, b),
            .warnings = mismatches(a, b, true)};
  diff.change = a.wall > Time{} ? diff.delta / seconds(a.whole_wall()) : 0;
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
  add_times(a, &Mover::a, functions, sites);
  add_times(b, &Mover::b, functions, sites);
  diff.functions = largest_changes(functions);
  diff.call_sites = largest_changes(sites);
  diff.a = std::move(a);
  diff.b = std::move(b);
  diff.findings = findings_for(diff);
  diff.verdict = diff_verdict(diff);
  return diff;
}

}  // namespace mpiwhy::compare
