// Where to look: at a typical step, and at what shows each finding.

#include <bit>

#include "analyzer/excerpt/gap_samples.hpp"
#include "analyzer/excerpt/passes.hpp"

namespace mpiwhy::excerpt {
namespace {

// One slow moment does not make so long a part of the run the worst.
constexpr Time::rep parts_of_a_run = 32;

struct Symptom {
  RankState state;
  bool on_its_ranks = false, at_its_place = false;
};

// The most telling first. Other ranks wait for an imbalance, but its place is in the work of its own.
std::vector<Symptom> symptoms_of(const Focus& focus, bool to_find_the_time) {
  const bool is_waiting = focus.cause == Cause::serialization ||
                          (focus.cause == Cause::imbalance && (to_find_the_time || focus.ranks.empty()));
  const Cause own = focus.cause == Cause::imbalance ? Cause::compute : focus.cause;
  std::vector<Symptom> symptoms;
  if (!is_waiting) symptoms = {{own, true, true}, {own, true}, {own}};
  symptoms.insert(symptoms.end(), {{waiting_in_mpi}, {Cause::compute}});
  return symptoms;
}

Time time_at_place(const Block& block, const Timeline& timeline, const Focus& focus, const Spell& spell) {
  const auto is_at_place = [&](std::uint32_t path) { return std::ranges::binary_search(focus.paths, path); };
  if (spell.call == no_call) return {};
  if (is_at_place(timeline.calls[spell.call].path) &&
      (spell.part != Spell::Part::gap || timeline.code_samples.empty()))
    return spell.time;
  // The samples keep their true times.
  if (spell.part != Spell::Part::gap || block.has_gaps()) return {};
  Time sampled{};
  for_each_sample_in(block.job, timeline, spell.when, timeline.stall_of(spell.call).gap_queued,
                     [&](std::uint32_t path, std::uint32_t caller, Time time) {
                       sampled += is_at_place(path == CallPaths::kernel ? caller : path) ? time : Time{};
                     });
  return std::min(sampled, spell.time);
}

// Calls visit(spell, rank, thread), with the part of each spell's time that counts.
template <typename Visit>
void for_each_case(const Block& block, const Focus& focus, const Symptom& symptom, const Visit& visit) {
  for (const Timeline& timeline : block.timelines) {
    if (symptom.on_its_ranks && !focus.ranks.empty() &&
        !std::ranges::binary_search(focus.ranks, timeline.rank()))
      continue;
    for (const CallRange& range : ranges_in(timeline, focus.when)) {
      for_each_spell(timeline, range, [&](Spell spell) {
        if (spell.state != symptom.state || spell.when.overlap(focus.when) == Time{}) return;
        if (symptom.at_its_place) spell.time = time_at_place(block, timeline, focus, spell);
        if (spell.time > Time{}) visit(spell, timeline.rank(), range.thread);
      });
    }
  }
}

Interval worst_part(const Block& block, const Focus& focus) {
  const Time start = focus.when.begin, width = focus.when.length() / parts_of_a_run + Time(1);
  const auto part = [&](Time::rep i) { return Interval{start + i * width, start + (i + 1) * width}; };
  for (const Symptom& symptom : symptoms_of(focus, true)) {
    std::vector<Time> sums(parts_of_a_run);
    for_each_case(block, focus, symptom, [&](const Spell& spell, Rank, std::uint32_t) {
      for (auto i = std::max<Time::rep>((spell.when.begin - start) / width, 0);
           i < parts_of_a_run && part(i).begin < spell.when.end; ++i)
        sums[i] += spell.time_within(part(i));
    });
    sums = all_reduce_each(block.exchange, sums, std::plus());
    if (const auto most = std::ranges::max_element(sums); *most > Time{}) return part(most - sums.begin());
  }
  return focus.when;
}

// The spells whose times have the same power of two.
struct SizeClassOfSpells {
  Time sum{}, best{};
  Wanted example;  // the first with the best score
};

SizeClassOfSpells joined(SizeClassOfSpells a, const SizeClassOfSpells& b) {
  return b.best > a.best ? SizeClassOfSpells{a.sum + b.sum, b.best, b.example}
                         : SizeClassOfSpells{a.sum + b.sum, a.best, a.example};
}

Wanted costliest_case(const Block& block, const Focus& focus) {
  for (const Symptom& symptom : symptoms_of(focus, false)) {
    std::vector<SizeClassOfSpells> classes(64);
    for_each_case(block, focus, symptom, [&](const Spell& spell, Rank rank, std::uint32_t thread) {
      SizeClassOfSpells& own = classes[std::bit_width(static_cast<std::uint64_t>(spell.time.count()))];
      // One that is mixed with another state would seem to show another cause.
      const Time score = scaled(spell.time, part_of(spell.time, spell.when.length())) + Time(1);
      own = joined(own, {spell.time_within(focus.when), score, {{}, spell.when, rank, thread}});
    });
    classes = all_reduce_each(block.exchange, classes, joined);
    const SizeClassOfSpells most = std::ranges::max(classes, {}, &SizeClassOfSpells::sum);
    if (most.sum > Time{}) return most.example;
  }
  return {.subject = focus.when};
}

}  // namespace

Wanted typical_step(const Block& block, const std::optional<Step>& step, Interval whole) {
  const Time middle = whole.begin + whole.length() / 2;
  Interval chosen{middle, middle + whole.length() / parts_of_a_run + Time(1)};
  const auto timeline =
      std::ranges::find_if(block.timelines, [](const Timeline& one) { return one.figures.present; });
  if (step && timeline != block.timelines.end()) {
    // A step begins with the work that leads to its site, and may come there more than once.
    std::vector<Time> starts;
    double rounds = 0;
    const Thread& thread = *std::ranges::max_element(timeline->threads, {},
                                                     [](const Thread& one) { return one.end - one.first; });
    for (CallIndex i = thread.first; i + 1 < thread.end; ++i) {
      if (timeline->calls[i].site() != step->site) continue;
      starts.push_back(timeline->gap_start(thread, i));
      rounds += block.has_gaps() ? block.windows->weight_of_spread(starts.back()) : 1;
    }
    const auto stride = std::max<std::size_t>(
        std::lround(rounds / static_cast<double>(std::max<std::uint64_t>(step->count, 1))), 1);
    std::vector<Interval> steps;
    for (std::size_t i = 0; i + stride < starts.size(); i += stride)
      steps.push_back({starts[i], starts[i + stride]});
    std::ranges::stable_sort(steps, {}, &Interval::length);
    if (!steps.empty()) chosen = steps[steps.size() / 2];
  }
  const Time margin = chosen.length() / 8 + Time(1);
  return {{chosen.begin - margin, chosen.end + margin}, chosen};
}

Wanted worst_stretch(const Block& block, const Focus& focus, Time step) {
  Focus narrowed = focus;
  narrowed.when = worst_part(block, focus);
  Wanted wanted = costliest_case(block, narrowed);
  // A step shows what comes before and after, unless the subject would then be too thin to see.
  const Time length = wanted.subject.length();
  const Time margin = std::max(length / 2, std::min(step * 3 / 4, 20 * length)) + Time(1);
  wanted.when = {wanted.subject.begin - margin, wanted.subject.end + margin};
  return wanted;
}

}  // namespace mpiwhy::excerpt
