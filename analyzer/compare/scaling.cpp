#include "analyzer/compare/scaling.hpp"

#include "analyzer/compare/compute_loss.hpp"
#include "analyzer/compare/differences.hpp"
#include "analyzer/compare/excess.hpp"
#include "analyzer/findings/caveats.hpp"
#include "analyzer/findings/findings.hpp"
#include "analyzer/findings/phrases.hpp"

namespace mpiwhy::compare {
namespace {

// The runs of one layout, binding and launcher, quickest first.
struct Repeats {
  std::vector<std::size_t> runs;
  double spread = 0;
  std::size_t median() const { return runs[(runs.size() - 1) / 2]; }
};
using Layouts = std::vector<Repeats>;  // by ranks, then hosts

// No loss below this share of a run's time is worth a headline.
constexpr double least_notable_loss = 0.01;

double wall_of(const ScaledRun& scaled) { return seconds(scaled.run.whole_wall()); }

bool are_repeats(const ScaledRun& a, const ScaledRun& b) {
  if (a.ranks() != b.ranks() || a.hosts() != b.hosts()) return false;
  return std::ranges::none_of(differences_of(a.run, b.run), [](const Difference& difference) {
    return difference.kind == "binding" || difference.kind == "launcher";
  });
}

// Of the jobs that finished, if any did.
Layouts layouts_of(const std::vector<ScaledRun>& runs) {
  const bool any_finished = std::ranges::any_of(runs, &ScaledRun::finished);
  Layouts layouts;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (any_finished && !runs[i].finished()) continue;
    const auto same = std::ranges::find_if(
        layouts, [&](const Repeats& other) { return are_repeats(runs[other.runs[0]], runs[i]); });
    (same == layouts.end() ? layouts.emplace_back() : *same).runs.push_back(i);
  }
  for (Repeats& layout : layouts) {
    std::ranges::stable_sort(layout.runs, {}, [&](std::size_t i) { return wall_of(runs[i]); });
    layout.spread = wall_of(runs[layout.runs.back()]) - wall_of(runs[layout.runs.front()]);
  }
  std::ranges::stable_sort(layouts, {}, [&](const Repeats& layout) {
    const ScaledRun& run = runs[layout.median()];
    return std::tuple(run.ranks(), run.hosts(), wall_of(run));
  });
  return layouts;
}

// By how much the base's time would change if the job scaled perfectly.
double ideal_factor(const Scaling& scaling, const ScaledRun& scaled) {
  return scaling.weak
             ? 1
             : static_cast<double>(scaling.runs[scaling.base].ranks()) / static_cast<double>(scaled.ranks());
}

void compare_with_base(const Scaling& scaling, const Layouts& layouts, ScaledRun& scaled) {
  const ScaledRun& base = scaling.runs[scaling.base];
  const double growth = static_cast<double>(scaled.ranks()) / static_cast<double>(base.ranks());
  const double factor = ideal_factor(scaling, scaled);
  scaled.efficiency = wall_of(scaled) > 0 ? wall_of(base) * factor / wall_of(scaled) : 1;
  scaled.speedup = scaled.efficiency * growth;
  scaled.loss = wall_of(scaled) - wall_of(base) * factor;
  scaled.causes = excess_of(scaled.run, base.run, factor);
  for (const Repeats& own : layouts) {
    if (std::ranges::count(own.runs, static_cast<std::size_t>(&scaled - scaling.runs.data())) == 0) continue;
    if (own.runs.size() > 1 || layouts[0].runs.size() > 1)
      scaled.spread = std::max(own.spread, layouts[0].spread * factor);
  }
}

std::vector<Finding> findings_for(const Scaling& scaling, const ScaledRun& scaled) {
  std::vector<Finding> findings;
  if (scaled.loss <= scaled.spread.value_or(0)) return findings;
  const ScaledRun& base = scaling.runs[scaling.base];
  for (const Cause cause : main_causes(scaled.causes, scaled.loss)) {
    if (cause == Cause::compute &&
        !computes_more(scaled.run, base.run, ideal_factor(scaling, scaled), scaled.causes[cause].value_or(0)))
      continue;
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
  for (const Repeats& layout : layouts) {
    const ScaledRun& run = scaling.runs[layout.median()];
    const ScaledRun& chosen = scaling.runs[best];
    const bool better = scaling.weak ? run.efficiency >= 0.8 && run.speedup > chosen.speedup
                                     : wall_of(run) < 0.95 * wall_of(chosen);
    if (better) best = layout.median();
  }
  return best;
}

std::string verdict_of(const Scaling& scaling, const Layouts& layouts) {
  const ScaledRun& chosen = scaling.runs[scaling.recommended];
  if (!chosen.finished()) return "None of these jobs finished, so their times cannot be compared.";
  if (layouts.size() == 1)
    return fmt::format("All finished runs have the layout {}; record others to see how the job scales.",
                       chosen.layout);
  const auto& fastest = scaling.runs[scaling.fastest];
  std::string verdict =
      fmt::format("Use {} ({} on {}): it takes {}", chosen.layout, words::counted(chosen.ranks(), "rank"),
                  words::counted(chosen.hosts(), "host"), phrases::time(chosen.run.whole_wall()));
  if (scaling.weak) {
    verdict += ", and is the largest layout that keeps 80% efficiency.";
  } else if (fastest.layout == chosen.layout) {
    verdict += ", and no other layout is faster.";
  } else if (wall_of(fastest) < 0.9 * wall_of(chosen)) {
    verdict += fmt::format(". One run of {} took only {}, but its repeats did not.", fastest.layout,
                           phrases::time(fastest.run.whole_wall()));
  } else {
    verdict += fmt::format(", and {} is barely faster ({}).", fastest.layout,
                           phrases::time(fastest.run.whole_wall()));
  }
  const ScaledRun& worst = *std::ranges::max_element(
      scaling.runs, {}, [](const ScaledRun& run) { return run.findings.empty() ? 0 : run.loss; });
  if (worst.findings.empty() || worst.loss < least_notable_loss * wall_of(worst)) return verdict;
  return verdict + fmt::format(" {} takes {} and loses the most, {}: {} of that goes to {}.", worst.layout,
                               phrases::time(worst.run.whole_wall()), words::seconds(worst.loss),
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
  scaling.base = layouts[0].median();
  scaling.fastest = std::ranges::min(layouts, {}, [&](const Repeats& layout) {
                      return wall_of(scaling.runs[layout.runs[0]]);
                    }).runs[0];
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
