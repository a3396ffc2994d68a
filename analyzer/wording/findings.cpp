#include "analyzer/wording/findings.hpp"

#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/losses.hpp"
#include "analyzer/wording/cause_totals.hpp"
#include "analyzer/wording/hangs.hpp"
#include "analyzer/wording/on_balance.hpp"
#include "analyzer/wording/on_calls.hpp"
#include "analyzer/wording/on_communication.hpp"
#include "analyzer/wording/on_computing.hpp"
#include "analyzer/wording/on_contention.hpp"
#include "analyzer/wording/on_extra_computing.hpp"
#include "analyzer/wording/on_files.hpp"
#include "analyzer/wording/on_gpus.hpp"
#include "analyzer/wording/on_limits.hpp"
#include "analyzer/wording/on_startup.hpp"
#include "analyzer/wording/six_lines.hpp"

namespace mpiwhy {
namespace {

using phrases::joined, wording::Statement;

std::optional<Fix> advised_fix(const Explanation& found) {
  return found.remedies.empty() ? std::nullopt : found.remedies[0].fix;
}

// They sum to its seconds, unless it has none.
PlaceShares places_for(const Run& run, Cause cause, const Explanation& found) {
  PlaceShares places = found.places.empty() ? places_of(run, cause) : found.places;
  if (found.reason == Reason::launcher) return {};
  if (cause == Cause::startup)
    std::erase_if(places, [&](const PlaceShare& place) {
      return place.before.empty() != (found.reason == Reason::mpi_init);
    });
  const double total = seconds_of(places);
  for (PlaceShare& place : places) place.scale(found.seconds / total);
  return places;
}

bool is_about_files(const evidence::Any& seen) {
  if (const auto* calls = std::get_if<evidence::SystemCalls>(&seen)) return calls->io_calls > 0;
  if (const auto* packing = std::get_if<evidence::Packing>(&seen)) return packing->is_for_files;
  return std::holds_alternative<evidence::FileWork>(seen) ||
         std::holds_alternative<evidence::Flushes>(seen) ||
         std::holds_alternative<evidence::SmallRequests>(seen) ||
         std::holds_alternative<evidence::OtherFileCalls>(seen);
}

Statement statement_on(const Run& run, Cause cause, const Explanation& found, const PlaceShares& places,
                       std::size_t name_width = lines::any_width) {
  const wording::Subject subject{run, *run.job, cause, found, places, name_width};
  return std::visit([&](const auto& seen) { return wording::say(subject, seen); }, found.evidence);
}

std::string on_file(const Run& run, Cause cause, const Explanation& found,
                    std::size_t name_width = lines::any_width) {
  return is_about_files(found.evidence) ? phrases::costliest_file(run, cause == Cause::mpi_io, name_width)
                                        : "";
}

std::string on_saving(const Explanation& found) {
  const auto fix = advised_fix(found);
  if (!fix) return "";
  if (fix->saving.promised)
    return fmt::format("That should save about {}.", words::seconds(*fix->saving.promised));
  if (found.basis == Basis::assumed) return "This run cannot show what that saves.";
  return fmt::format("That saves at most {}.", words::seconds(fix->saving.at_most));
}

// Empty unless the statement only counts them.
std::string on_all_ranks(const Run& run, const std::vector<Rank>& ranks) {
  if (ranks.empty() || ranks.size() == run.job->ranks.size()) return "";
  const std::string listed = phrases::ranks_on_hosts(run, ranks);
  return listed == phrases::ranks_in_short(run, ranks, lines::any_width)
             ? ""
             : fmt::format("It concerns {}.", listed);
}

std::string on_time_span(const Run& run, const Loss& loss) {
  if (!loss.when || loss.cause == Cause::startup || loss.cause == Cause::shutdown) return "";
  const auto [begin, end] = *loss.when;
  return fmt::format("It lasts from {} to {}.",
                     begin == run.start ? "the start" : phrases::time(run.since_start(begin)),
                     end == run.start + run.wall ? "the end" : phrases::time(run.since_start(end)));
}

std::string_view phrase_of(const Explanation& found) {
  return found.reason ? row_of(*found.reason).phrase : "what the trace does not explain";
}

std::string on_further_reason(const Explanation& next, const Finding& finding) {
  const std::string_view phrase = phrase_of(next);
  return next.seconds == 0 ? fmt::format("More time may go to {}.", phrase)
                           : fmt::format("Of the {}, {} goes to {}.", words::seconds(finding.seconds),
                                         words::seconds(next.seconds), phrase);
}

// Empty unless they are a few, and a minority.
std::string singled_out(const Run& run, const std::vector<Rank>& ranks, std::size_t name_width) {
  const auto are_few = [](std::size_t some, std::size_t all) {
    return some > 0 && some <= phrases::few && 2 * some <= all;
  };
  const std::size_t hosts = run.job->known_hosts().value_or(1);
  if (hosts == 1) return are_few(ranks.size(), run.job->ranks.size()) ? words::ranks(ranks) : "";
  return are_few(ranks.size(), run.job->ranks.size()) || are_few(phrases::hosts(run, ranks).size(), hosts)
             ? phrases::ranks_in_short(run, ranks, name_width)
             : "";
}

void add_paragraph(const std::string& text, Finding& finding) {
  if (!text.empty()) finding.details += (finding.details.empty() ? "" : "\n") + text;
}

void add_for_scripts(const wording::Sentences& more, Finding& finding) {
  if (!more.evidence.empty()) finding.further_evidence += ' ' + more.evidence;
  if (!more.advice.empty()) finding.further_advice += ' ' + more.advice;
}

// `next` is the largest of the further reasons that are told, or null.
void tell_first_reason(const Run& run, const Loss& loss, const PlaceShares& own_places,
                       const Explanation* next, Finding& finding) {
  const Explanation& first = loss.explanations[0];
  const std::string further = next == nullptr ? "" : on_further_reason(*next, finding),
                    span = on_time_span(run, loss), saving = on_saving(first);
  const wording::Sentences shown = wording::in_six_lines([&](std::size_t width) -> wording::Draft {
    const Statement text = statement_on(run, loss.cause, first, own_places, width);
    const bool names_its_place =
        !finding.places.empty() && text.evidence.starts_with(wording::name_of(finding.places[0]) + ' ');
    return {text.evidence,
            names_its_place ? ""
                            : wording::on_largest_place(run, loss.cause, finding.places, loss.seconds, width),
            text.advice,
            saving,
            {further, on_file(run, loss.cause, first, width), span}};
  });
  finding.evidence = shown.evidence;
  finding.advice = shown.advice;

  const Statement whole = statement_on(run, loss.cause, first, own_places);
  const bool only_reason_is_assumed = first.basis == Basis::assumed && loss.basis != Basis::assumed;
  finding.heading =
      words::capitalized(fmt::format("{}{}{}", only_reason_is_assumed ? "presumably " : "", whole.heading,
                                     finding.is_mixed() ? ", among other reasons" : ""));
  finding.singled_out =
      whole.singled_out.empty()
          ? singled_out(run, first.ranks, wording::verdict_name_width)
          : statement_on(run, loss.cause, first, own_places, wording::verdict_name_width).singled_out;

  const auto unless_in = [](const std::string& text, const std::string& sentence) {
    return text.find(sentence) == std::string::npos ? sentence : "";
  };
  const wording::Sentences totals = wording::totals_for(run, loss.cause);
  const wording::Sentences more{
      joined({unless_in(shown.evidence, whole.evidence), whole.more_evidence, on_all_ranks(run, first.ranks),
              unless_in(shown.evidence, on_file(run, loss.cause, first)),
              unless_in(shown.evidence, totals.evidence),
              wording::on_places(loss.cause, finding.places, shown.evidence),
              unless_in(shown.evidence, span)}),
      joined({unless_in(shown.advice, whole.advice), unless_in(shown.advice, saving), whole.more_advice,
              totals.advice})};
  add_for_scripts(more, finding);
  // The advice goes on from where the six lines end.
  add_paragraph(more.advice, finding);
  add_paragraph(more.evidence, finding);
}

void tell_further_reason(const Run& run, const Explanation& next, const PlaceShares& places,
                         Finding& finding) {
  const Statement text = statement_on(run, finding.cause, next, places);
  const std::string opening = on_further_reason(next, finding);
  const std::string evidence = joined(
      {text.evidence, text.more_evidence, on_all_ranks(run, next.ranks), on_file(run, finding.cause, next)});
  const std::string advice = joined({text.advice, on_saving(next), text.more_advice});
  add_for_scripts({joined({opening, evidence}), fmt::format("On {}: {}", phrase_of(next), advice)}, finding);
  add_paragraph(joined({opening, evidence, "Advice:", advice}), finding);
}

// Its ranks, code and fix become the finding's too.
void add_further_reason(const Explanation& next, Finding& finding) {
  std::vector<Rank> ranks;
  std::ranges::set_union(finding.ranks, next.ranks, std::back_inserter(ranks));
  finding.ranks = std::move(ranks);
  if (const auto fix = advised_fix(next);
      fix && (!finding.fix || fix->saving.at_most > finding.fix->saving.at_most))
    finding.fix = fix;
  for (const CodeShare& code : next.code) {
    if (std::ranges::count(finding.code, code.name, &CodeShare::name) == 0) finding.code.push_back(code);
  }
}

void add_other_fixes(const Loss& loss, double least, Finding& finding) {
  for (const Explanation& one : loss.explanations) {
    for (const auto& [action, count, fix] : one.remedies) {
      if (fix && fix->saving.at_most >= least && !(finding.fix && fix->is_like(*finding.fix)))
        finding.other_fixes.push_back(*fix);
    }
  }
}

}  // namespace

Finding finding_of(const Run& run, const Loss& loss) {
  constexpr std::size_t most_functions = 10;
  const auto launcher = std::ranges::find(loss.explanations, Reason::launcher, &Explanation::reason);
  const double least = least_finding_share *
                       (seconds(run.wall) + (launcher == loss.explanations.end() ? 0 : launcher->seconds));
  const Explanation& first = loss.explanations[0];
  const PlaceShares own_places = places_for(run, loss.cause, first);
  Finding finding{.cause = loss.cause,
                  .seconds = loss.seconds,
                  .basis = loss.basis,
                  .parts = {{first.reason, first.seconds, first.basis, first.ranks}},
                  .ranks = first.ranks,
                  .code = first.code,
                  .fix = advised_fix(first)};
  PlaceShares places = own_places;
  std::vector<std::pair<const Explanation*, PlaceShares>> further;
  for (const Explanation& next : std::span(loss.explanations).subspan(1)) {
    if (next.seconds > 0) finding.parts.push_back({next.reason, next.seconds, next.basis, next.ranks});
    const PlaceShares its_places = places_for(run, loss.cause, next);
    places.insert(places.end(), its_places.begin(), its_places.end());
    if (next.seconds >= least) add_further_reason(next, finding);
    if (next.seconds >= least || (next.seconds == 0 && next.basis == Basis::assumed) ||
        (further.empty() && finding.is_mixed()))
      further.emplace_back(&next, its_places);
  }
  for (const Explanation& one : loss.explanations) {
    if (const auto* other = std::get_if<evidence::OtherProcess>(&one.evidence)) {
      for (const SeenProcess& process : other->processes) finding.processes.push_back(process.name);
    }
  }
  finding.places = by_identity(places);
  tell_first_reason(run, loss, own_places, further.empty() ? nullptr : further[0].first, finding);
  for (const auto& [next, its_places] : further) tell_further_reason(run, *next, its_places, finding);
  finding.places.resize(std::min(finding.places.size(), most_functions));
  add_other_fixes(loss, least, finding);
  std::ranges::stable_sort(finding.code, std::greater(), &CodeShare::seconds);
  finding.code.resize(std::min(finding.code.size(), most_functions));
  std::set<std::string> hosts;
  for (const Rank rank : first.ranks) hosts.insert(run.host_of(rank));
  if (run.job->hosts_known) finding.hosts.assign(hosts.begin(), hosts.end());
  if (loss.when)
    finding.when = {seconds(run.since_start(loss.when->begin)), seconds(run.since_start(loss.when->end))};
  return finding;
}

std::vector<Finding> findings_of(const Run& run) {
  std::vector<Finding> findings;
  if (run.causes[Cause::hang]) findings.push_back(wording::hang_finding(run));
  for (const Loss& loss : losses_of(run)) findings.push_back(finding_of(run, loss));
  return findings;
}

}  // namespace mpiwhy
