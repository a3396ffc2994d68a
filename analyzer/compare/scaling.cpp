#include "analyzer/compare/scaling.hpp"

#include "analyzer/compare/compute_loss.hpp"
#include "analyzer/compare/excess.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::compare {
namespace {

// The runs of one layout, quickest first.
struct Repeats {
  std::vector<std::size_t> runs;
  double spread = 0;
  std::size_t median() const { return runs[(runs.size() - 1) / 2]; }
};
using Layouts = std::map<std::pair<std::size_t, std::size_t>, Repeats>;  // by ranks, then hosts

double wall_of(const ScaledRun& scaled) { return seconds(scaled.run.wall); }

Layouts layouts_of(const std::vector<ScaledRun>& runs) {
  Layouts layouts;
  for (std::size_t i = 0; i < runs.size(); ++i) layouts[{runs[i].ranks(), runs[i].hosts()}].runs.push_back(i);
  for (auto& [layout, repeats] : layouts) {
    std::ranges::stable_sort(repeats.runs, {}, [&](std::size_t i) { return runs[i].run.wall; });
    repeats.spread = wall_of(runs[repeats.runs.back()]) - wall_of(runs[repeats.runs.front()]);
  }
  return layouts;
}

void compare_with_base(const Scaling& scaling, const Layouts& layouts, ScaledRun& scaled) {
  const ScaledRun& base = scaling.runs[scaling.base];
  const double growth = static_cast<double>(scaled.ranks()) / static_cast<double>(base.ranks());
  const double factor = scaling.weak ? 1 : 1 / growth;
  scaled.efficiency = wall_of(scaled) > 0 ? wall_of(base) * factor / wall_of(scaled) : 1;
  scaled.speedup = scaled.efficiency * growth;
  scaled.loss = wall_of(scaled) - wall_of(base) * factor;
  scaled.causes = excess_of(scaled.run, base.run, factor);
  const Repeats& own = layouts.at({scaled.ranks(), scaled.hosts()});
  const Repeats& of_base = layouts.begin()->second;
  if (own.runs.size() > 1 || of_base.runs.size() > 1)
    scaled.spread = std::max(own.spread, of_base.spread * factor);
}

std::vector<Finding> findings_for(const Scaling& scaling, const ScaledRun& scaled) {
  std::vector<Finding> findings;
  if (scaled.loss <= scaled.spread.value_or(0)) return findings;
  const ScaledRun& base = scaling.runs[scaling.base];
  for (const Cause cause : main_causes(scaled.causes, scaled.loss)) {
    auto finding =
        cause == Cause::compute ? explain_compute_loss(scaling, scaled) : explain(scaled.run, cause);
    if (!finding) continue;
    finding->seconds = scaled.causes[cause].value_or(0);
    const double in_base = base.run.causes[cause].value_or(0);
    if (cause != Cause::compute && !scaling.weak && 2 * in_base > scaled.run.causes[cause].value_or(0)) {
      finding->evidence += fmt::format(" It took {} at {} too, and does not shrink with more ranks.",
                                       words::seconds(in_base), base.layout);
    }
    findings.push_back(std::move(*finding));
  }
  return findings;
}

// In strong scaling, the smallest layout that is within 5% of the fastest; in weak, the largest that keeps
// 80%.
std::size_t recommended_run(const Scaling& scaling, const Layouts& layouts) {
  std::size_t best = scaling.base;
  for (const auto& [layout, repeats] : layouts) {
    const ScaledRun& run = scaling.runs[repeats.median()];
    const ScaledRun& chosen = scaling.runs[best];
    const bool better = scaling.weak ? run.efficiency >= 0.8 && run.speedup > chosen.speedup
                                     : wall_of(run) + repeats.spread < 0.95 * wall_of(chosen);
    if (better) best = repeats.median();
  }
  return best;
}

std::string verdict_of(const Scaling& scaling, const Layouts& layouts) {
  const ScaledRun& chosen = scaling.runs[scaling.recommended];
  if (layouts.size() == 1)
    return fmt::format("All runs have the layout {}; record others to see how the job scales.",
                       chosen.layout);
  const auto& fastest = scaling.runs[scaling.fastest];
  std::string verdict =
      fmt::format("Use {} ({} on {}): it takes {}", chosen.layout, words::counted(chosen.ranks(), "rank"),
                  words::counted(chosen.hosts(), "host"), phrases::time(chosen.run.wall));
  if (scaling.weak) {
    verdict += ", and is the largest layout that keeps 80% efficiency.";
  } else if (fastest.layout == chosen.layout) {
    verdict += ", and no other layout is faster.";
  } else {
    verdict +=
        fmt::format(", and {} is barely faster ({}).", fastest.layout, phrases::time(fastest.run.wall));
  }
  const ScaledRun& worst = *std::ranges::max_element(
      scaling.runs, {}, [](const ScaledRun& run) { return run.findings.empty() ? 0 : run.loss; });
  if (worst.findings.empty()) return verdict;
  return verdict + fmt::format(" {} takes {} and loses the most, {}: {} of that goes to {}.", worst.layout,
                               phrases::time(worst.run.wall), words::seconds(worst.loss),
                               words::seconds(worst.findings[0].seconds), in_a_few_words(worst.findings[0]));
}

}  // namespace

Scaling scaling_of(std::vector<Run> runs, bool weak) {
  Scaling scaling{.weak = weak};
  for (Run& run : runs) {
    add_caveats(run, scaling.warnings);
    std::string layout = layout_of(run);
    scaling.runs.push_back({std::move(run), std::move(layout)});
  }
  const Layouts layouts = layouts_of(scaling.runs);
  scaling.base = layouts.begin()->second.median();
  scaling.fastest = std::ranges::min_element(scaling.runs, {}, wall_of) - scaling.runs.begin();
  for (ScaledRun& scaled : scaling.runs) {
    compare_with_base(scaling, layouts, scaled);
    // A weak-scaling run is given its larger problem in its arguments.
    for (std::string& mismatch : mismatches(scaling.runs[scaling.base].run, scaled.run, !weak)) {
      scaling.warnings.push_back(std::move(mismatch));
    }
  }
  for (ScaledRun& scaled : scaling.runs) scaled.findings = findings_for(scaling, scaled);
  scaling.recommended = recommended_run(scaling, layouts);
  scaling.verdict = verdict_of(scaling, layouts);
  return scaling;
}

}  // namespace mpiwhy::compare
