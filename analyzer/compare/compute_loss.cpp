#include "analyzer/compare/scaling.hpp"

#include "analyzer/advice/remedies.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/rules/code_changes.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::compare {
namespace {

double compute_of(const ScaledRun& scaled) { return scaled.run.causes.or_zero(Cause::compute); }
std::size_t per_host(const ScaledRun& scaled) { return scaled.run.job->ranks_per_host(); }
std::size_t cores_per_host(const ScaledRun& scaled) { return per_host(scaled) * threads_of(scaled.run); }

// The run with as many ranks on the most hosts or, if `run` is that one, on the fewest.
const ScaledRun* witness_for(const Scaling& scaling, const ScaledRun& run) {
  const ScaledRun* emptiest = &run;
  const ScaledRun* fullest = &run;
  for (const ScaledRun& other : scaling.runs) {
    if (other.ranks() != run.ranks() || other.size != run.size || !other.run.sampled() || !other.same_work)
      continue;
    if (other.host_count() > emptiest->host_count()) emptiest = &other;
    if (other.host_count() < fullest->host_count()) fullest = &other;
  }
  return emptiest != &run ? emptiest : fullest != &run ? fullest : nullptr;
}

void blame_replication(Explanation& finding, const std::string& why) {
  finding.reason = Reason::replicated_work;
  finding.evidence += why;
  finding.advice =
      "Part of the work is done by every rank, or grows with their number. A larger problem uses this many "
      "ranks better.";
}

void blame_full_hosts(Explanation& finding, const ScaledRun& emptier, const ScaledRun& fuller) {
  finding.reason = Reason::node_contention;
  finding.evidence += fmt::format(
      " The same ranks compute for {} at {} and {} at {}: the cores slow down as a host fills, as they do "
      "when they share memory bandwidth or are hyper-threads.",
      words::seconds(compute_of(emptier)), emptier.layout, words::seconds(compute_of(fuller)), fuller.layout);
  finding.advice = fmt::format("Ask for more hosts, and put fewer ranks on each: try {}.",
                               advice::ranks_per_host(*fuller.run.job, per_host(emptier)).text);
}

}  // namespace

Explanation explain_compute_loss(const Scaling& scaling, const ScaledRun& run) {
  const ScaledRun& base = scaling.runs[scaling.base];
  const double lost = run.causes.or_zero(Cause::compute);
  Explanation finding;
  for (const RankFigures& rank : run.run.ranks) finding.ranks.push_back(rank.rank);
  finding.evidence =
      fmt::format("The mean rank computes for {}, where perfect scaling from {} gives {}.",
                  words::seconds(compute_of(run)), base.layout, words::seconds(compute_of(run) - lost));
  if (!run.run.sampled() || !base.run.sampled()) {
    finding.advice = advice::record_to_settle;
    return finding;
  }
  const double factor = run.ideal_factor(base, scaling.weak);
  finding.code = slower_functions(run.run, base.run, factor);
  finding.evidence += phrases::functions(run.run, "Beyond perfect scaling it spends", finding.code);
  if (const ScaledRun* witness = witness_for(scaling, run)) {
    const auto [fuller, emptier] =
        witness->host_count() > run.host_count() ? std::pair(&run, witness) : std::pair(witness, &run);
    const bool filling_matters = compute_of(*fuller) - compute_of(*emptier) >= lost / 2;
    if (!filling_matters) {
      blame_replication(
          finding, fmt::format(" At {} it computes about as long ({}), so full hosts are not the reason.",
                               witness->layout, words::seconds(compute_of(*witness))));
      return finding;
    }
    if (cores_per_host(run) > cores_per_host(base)) {
      blame_full_hosts(finding, *emptier, *fuller);
      return finding;
    }
  }
  if (run.ranks() > base.ranks() && cores_per_host(run) <= cores_per_host(base)) {
    blame_replication(finding,
                      " Its hosts are no fuller than the base run's, so full hosts are not the reason.");
    return finding;
  }
  if (explains_most(finding.code, lost) && grows_unevenly(finding.code, base.run, factor)) {
    finding.reason = Reason::slower_code;
    finding.evidence += " The rest of the program scales clearly better.";
    finding.advice = "See whether the program has a setting that divides that work, or does less of it.";
    return finding;
  }
  if (run.ranks() == base.ranks()) {
    finding.advice =
        "Repeat both runs to see whether this is noise, and compare their hosts with `mpiwhy diff`.";
    return finding;
  }
  const std::size_t hosts = (run.ranks() + per_host(base) - 1) / per_host(base);
  finding.evidence +=
      " These runs cannot tell work that does not divide from cores that slow down as a host fills.";
  finding.advice = fmt::format(
      "Record the same {} ranks on {} hosts ({}) and add that run. If they compute faster there, it is the "
      "hosts; if not, the work.",
      run.ranks(), hosts, advice::ranks_per_host(*run.run.job, per_host(base)).text);
  return finding;
}

}  // namespace mpiwhy::compare
