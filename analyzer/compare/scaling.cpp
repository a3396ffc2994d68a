#include "analyzer/compare/scaling.hpp"
#include "analyzer/compare/excess.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/model/repeats.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/completeness.hpp"
#include "analyzer/rules/extra_computing.hpp"
#include "analyzer/rules/losses.hpp"
#include "analyzer/rules/rules.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/findings.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy::compare {
namespace {

// The runs of one layout, binding and launcher, quickest first.
struct Repeats : Timed {
  std::vector<std::size_t> runs;
  std::vector<double> costs;
  double spread() const { return costs.back() - costs.front(); }
  // The same run if their number is odd.
  std::size_t lower_middle() const { return runs[(runs.size() - 1) / 2]; }
  std::size_t upper_middle() const { return runs[runs.size() / 2]; }
};
using Layouts = std::vector<Repeats>;  // by cores, then hosts

// No loss below this share of a run's time is worth explaining.
constexpr double least_notable_loss = 0.01;

// More cores are worth having only if they save this share of the time.
constexpr double worthwhile_gain = 0.05;
// One run that beats the chosen layout by this share needs a word.
constexpr double striking_gain = 0.1;

bool are_repeats(const ScaledRun& a, const ScaledRun& b) {
  if (a.ranks() != b.ranks() || a.host_count() != b.host_count() || a.size != b.size) return false;
  return std::ranges::none_of(differences_of(a.run, b.run), [](const Difference& difference) {
    return difference.kind == "binding" || difference.kind == "launcher";
  });
}

// Of the jobs that finished, if any did, and did the same work.
Layouts layouts_of(const std::vector<ScaledRun>& runs) {
  const bool any_finished = std::ranges::any_of(runs, &ScaledRun::finished);
  Layouts layouts;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if ((any_finished && !runs[i].finished) || !runs[i].same_work) continue;
    const auto same = std::ranges::find_if(
        layouts, [&](const Repeats& other) { return are_repeats(runs[other.runs[0]], runs[i]); });
    (same == layouts.end() ? layouts.emplace_back() : *same).runs.push_back(i);
  }
  for (Repeats& layout : layouts) {
    std::ranges::stable_sort(layout.runs, {}, [&](std::size_t i) { return runs[i].cost; });
    for (const std::size_t i : layout.runs) layout.costs.push_back(runs[i].cost);
    static_cast<Timed&>(layout) = runs[layout.runs[0]];
    layout.cost = median(layout.costs);
  }
  std::ranges::stable_sort(
      layouts, {}, [](const Timed& layout) { return std::tuple(layout.size, layout.hosts, layout.cost); });
  return layouts;
}

// Against the mean of the base's middle runs, so that the causes sum to the loss.
CauseSeconds loss_by_cause(const Scaling& scaling, const Repeats& base, const ScaledRun& scaled) {
  const double factor = scaled.ideal_factor(base, scaling.weak);
  CauseSeconds causes = excess_of(scaled.run, scaling.runs[base.lower_middle()].run, factor);
  const CauseSeconds upper = excess_of(scaled.run, scaling.runs[base.upper_middle()].run, factor);
  if (!upper[Cause::compute]) return upper;
  for (const Cause cause : all_causes) {
    if (causes[cause] || (causes[Cause::compute] && upper[cause]))
      causes[cause] = (causes.or_zero(cause) + upper.or_zero(cause)) / 2;
  }
  return causes;
}

// The run with as many ranks on the most hosts or, if `run` is that one, on the fewest.
const Run* same_ranks_elsewhere(const Scaling& scaling, const ScaledRun& run) {
  const ScaledRun* emptiest = &run;
  const ScaledRun* fullest = &run;
  for (const ScaledRun& other : scaling.runs) {
    if (other.ranks() != run.ranks() || other.size != run.size || !other.run.sampled() || !other.same_work ||
        !other.finished || !other.speaks_for_layout)
      continue;
    if (other.host_count() > emptiest->host_count()) emptiest = &other;
    if (other.host_count() < fullest->host_count()) fullest = &other;
  }
  return emptiest != &run ? &emptiest->run : fullest != &run ? &fullest->run : nullptr;
}

Finding explain_computing(const Scaling& scaling, std::span<const SideBySide> copies, double lost,
                          ScaledRun& scaled) {
  const ScaledRun& base = scaling.runs[scaling.base];
  const std::size_t fitting = cores_per_host(scaled.run) / cores_per_host(base.run);
  const auto done = std::ranges::find(copies, fitting, &SideBySide::copies);
  const Loss loss = extra_computing({.run = scaled.run,
                                     .base = base.run,
                                     .factor = scaled.ideal_factor(base, scaling.weak),
                                     .same_ranks = same_ranks_elsewhere(scaling, scaled),
                                     .is_scaling = true,
                                     .side_by_side = done == copies.end() ? nullptr : &*done},
                                    lost);
  for (const Explanation& one : loss.explanations) {
    if (const auto* full = std::get_if<evidence::FullHosts>(&one.evidence)) scaled.host_worth = full->worth;
    const bool is_open =
        std::holds_alternative<evidence::UnknownComputing>(one.evidence) || one.reason == Reason::slower_code;
    // Copies would meet on one GPU.
    if (is_open && fitting > 1 && !scaled.run.job->uses_gpus &&
        one.seconds > std::max(scaled.loss / 3, rules::like_ranks_differ_by * computing_of(scaled.run)))
      scaled.wants_copies = fitting;
  }
  return finding_of(scaled.run, loss);
}

void add_findings(const Scaling& scaling, std::span<const SideBySide> copies, ScaledRun& scaled) {
  std::vector<Finding>& findings = scaled.findings;
  if (scaled.loss <= std::max(scaled.spread.value_or(0), least_notable_loss * scaled.cost)) return;
  const ScaledRun& base = scaling.runs[scaling.base];
  const double factor = scaled.ideal_factor(base, scaling.weak);
  for (const Cause cause :
       main_causes(scaled.causes, more_recording(scaled.run, base.run, factor), scaled.loss)) {
    const double lost = scaled.causes.or_zero(cause);
    if (is_brief_start_or_end(cause, scaled.run.causes.or_zero(cause))) continue;
    if (cause == Cause::compute) {
      const auto more = more_computing(scaled.run, base.run, factor, lost, scaled.loss);
      if (!more) continue;
      findings.push_back(explain_computing(scaling, copies, *more, scaled));
    } else if (const auto loss = extra_loss(scaled.run, base.run, factor, cause, lost)) {
      findings.push_back(finding_of(scaled.run, *loss));
    }
  }
}

// In strong scaling, the smallest layout that a larger one does not clearly beat.
const Repeats& recommended_of(const Layouts& layouts, bool weak) {
  if (weak) return largest_efficient(layouts);
  const Repeats* best = layouts.data();
  for (const Repeats& layout : layouts) {
    if (layout.cost < (1 - worthwhile_gain) * best->cost &&
        RepeatTimes{best->costs, layout.costs}.is_real().value_or(true))
      best = &layout;
  }
  return *best;
}

std::string verdict_of(const Scaling& scaling, const Layouts& layouts) {
  const ScaledRun& chosen = scaling.runs[scaling.recommended];
  if (!chosen.finished) return "None of these jobs finished, so their times cannot be compared.";
  if (!chosen.is_compared)
    return fmt::format("The layouts did not do the same work, so their times cannot be compared. {}",
                       same_work_hint);
  if (layouts.size() == 1)
    return fmt::format("All finished runs have the layout {}; record others to see how the job scales.",
                       chosen.layout);
  const auto& fastest = scaling.runs[scaling.fastest];
  std::string verdict =
      fmt::format("Use {} ({}{} on {}): it takes {}", chosen.layout, words::counted(chosen.ranks(), "rank"),
                  threads_of(chosen.run) > 1 ? fmt::format(" with {} threads", threads_of(chosen.run)) : "",
                  words::counted(chosen.host_count(), "host"), phrases::time(chosen.run.whole_wall()));
  if (scaling.weak) {
    verdict +=
        fmt::format(", and is the largest layout that keeps {} efficiency.", words::percent(good_efficiency));
  } else if (fastest.layout == chosen.layout) {
    verdict += ", and no other layout is faster.";
  } else if (const Repeats& quickest = *std::ranges::min_element(layouts, {}, &Timed::cost);
             quickest.cost < (1 - worthwhile_gain) * recommended_of(layouts, false).cost) {
    verdict +=
        fmt::format(". {} took only {}, but the repeats differ too much to tell that from noise; more would.",
                    quickest.layout, words::seconds(quickest.cost));
  } else if (fastest.cost < (1 - striking_gain) * chosen.cost) {
    verdict += fmt::format(". One run of {} took only {}, but its repeats did not.", fastest.layout,
                           phrases::time(fastest.run.whole_wall()));
  } else {
    verdict += fmt::format(", and {} is barely faster ({}).", fastest.layout,
                           phrases::time(fastest.run.whole_wall()));
  }
  if (const ScaledRun& cheap = scaling.runs[scaling.economical];
      cheap.size < chosen.size && cheap.core_hours() < chosen.core_hours())
    verdict += fmt::format(" The economical layout is {}: it takes {}, and {} fewer core-hours.",
                           cheap.layout, phrases::time(cheap.run.whole_wall()),
                           words::percent(1 - cheap.core_hours() / chosen.core_hours()));
  else if (!scaling.weak)
    verdict += " It is also the economical one.";
  const ScaledRun& worst = *std::ranges::max_element(scaling.runs, {}, [](const ScaledRun& run) {
    return run.findings.empty() || !run.speaks_for_layout ? 0 : run.loss;
  });
  if (worst.findings.empty()) return verdict;
  return verdict +
         fmt::format(" {} takes {} and loses the most, {}: {} goes to {}.", worst.layout,
                     phrases::time(worst.run.whole_wall()), words::seconds(worst.loss),
                     worst.findings[0].seconds < worst.loss
                         ? words::seconds(worst.findings[0].seconds) + " of that"
                         : "all of that",
                     worst.findings[0].phrase()) +
         (worst.host_worth ? ' ' + wording::host_worth(worst.run, *worst.host_worth) : "");
}

void mark_other_work(Scaling& scaling, const WorkRules& rules) {
  std::vector<const Run*> finished;
  for (const ScaledRun& scaled : scaling.runs) {
    if (scaled.finished) finished.push_back(&scaled.run);
  }
  const std::vector<WorkDifference> differences = differences_in_work(finished, rules);
  auto next = differences.begin();
  for (ScaledRun& scaled : scaling.runs) {
    const WorkDifference& difference = scaled.finished ? *next++ : std::nullopt;
    scaled.same_work = !difference;
    if (difference) scaling.warnings.push_back(left_out_for(scaled.run, *difference));
  }
}

}  // namespace

Scaling scaling_of(std::vector<Run> runs, const WorkRules& rules, std::span<const SideBySide> copies) {
  const bool weak = rules.weak;
  Scaling scaling{.weak = weak};
  for (Run& run : runs) {
    add_caveats(run, scaling.warnings);
    const Timed timed{layout_of(run), cores_of(run), run.job->known_hosts(), seconds(run.whole_wall())};
    const bool finished = !ended_early(run);
    scaling.runs.push_back({timed, std::move(run), finished});
  }
  mark_other_work(scaling, rules);
  Layouts layouts = layouts_of(scaling.runs);
  const bool has_comparison = layouts.size() > 1 || std::ranges::all_of(scaling.runs, &ScaledRun::same_work);
  const Repeats& base = layouts[0];
  scaling.base = base.lower_middle();
  scaling.fastest = std::ranges::min(layouts, {}, [&](const Repeats& layout) {
                      return scaling.runs[layout.runs[0]].cost;
                    }).runs[0];
  for (Repeats& layout : layouts) {
    layout.compare_with(base, weak);
    for (const std::size_t i : layout.runs) scaling.runs[i].speaks_for_layout = i == layout.lower_middle();
    if (layout.runs.size() == 1 && base.runs.size() == 1) continue;
    for (const std::size_t i : layout.runs)
      scaling.runs[i].spread = std::max(layout.spread(), base.spread() * layout.ideal_factor(base, weak));
  }
  for (ScaledRun& scaled : scaling.runs) {
    scaled.is_compared = scaled.same_work && has_comparison;
    if (scaled.is_compared) {
      scaled.compare_with(base, weak);
      scaled.causes = loss_by_cause(scaling, base, scaled);
      constexpr std::size_t most_places = 10;
      scaled.places = grown_places(places_of(scaled.run), places_of(scaling.runs[scaling.base].run),
                                   scaled.ideal_factor(base, weak));
      scaled.places.resize(std::min(scaled.places.size(), most_places));
    }
    // A weak-scaling run is given its larger problem in its arguments.
    for (std::string& mismatch : mismatches(scaling.runs[scaling.base].run, scaled.run, !weak)) {
      scaling.warnings.push_back(std::move(mismatch));
    }
  }
  for (ScaledRun& scaled : scaling.runs) add_findings(scaling, copies, scaled);
  scaling.recommended = recommended_of(layouts, weak).lower_middle();
  scaling.economical = weak ? scaling.recommended : economical_of(layouts).lower_middle();
  scaling.verdict = verdict_of(scaling, layouts);
  return scaling;
}

}  // namespace mpiwhy::compare
