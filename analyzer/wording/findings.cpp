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

namespace mpiwhy {
namespace {

using wording::Sentences;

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

Sentences sentences_for(const Run& run, Cause cause, const Explanation& found, const PlaceShares& places) {
  const wording::Subject subject{run, *run.job, found, places};
  Sentences text = std::visit([&](const auto& seen) { return wording::say(subject, seen); }, found.evidence);
  if (is_about_files(found.evidence)) text.evidence += phrases::costliest_file(run, cause == Cause::mpi_io);
  if (const auto fix = advised_fix(found)) {
    const auto [promised, at_most] = fix->saving;
    text.advice +=
        promised ? fmt::format(" That should save about {}.", words::seconds(*promised))
        : found.basis == Basis::assumed
            ? " This run cannot show what that saves."
            : fmt::format(" That saves at most {}; this run cannot show how much.", words::seconds(at_most));
  }
  return text;
}

void add_further_reason(const Run& run, const Explanation& next, const PlaceShares& places,
                        Finding& finding) {
  const Sentences text = sentences_for(run, finding.cause, next, places);
  const std::string seconds = words::seconds(next.seconds);
  if (next.seconds == 0) {
    finding.evidence += " Also, and not counted here: " + text.evidence;
    finding.advice += " Also: " + text.advice;
    return;
  }
  finding.evidence += fmt::format(
      " Besides, {} of it {}: {}", seconds,
      next.reason ? fmt::format("is {}", row_of(*next.reason).phrase) : "has no known reason", text.evidence);
  finding.advice += fmt::format(" For the {}: {}", seconds, text.advice);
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

void add_time_span(const Run& run, Interval span, Finding& finding) {
  const double from = seconds(run.since_start(span.begin)), to = seconds(run.since_start(span.end));
  finding.when = {from, to};
  if (finding.cause == Cause::startup || finding.cause == Cause::shutdown) return;
  finding.evidence +=
      fmt::format(" It lasts from {} to {}.", span.begin == run.start ? "the start" : words::seconds(from),
                  span.end == run.start + run.wall ? "the end" : words::seconds(to));
}

}  // namespace

Finding finding_of(const Run& run, const Loss& loss) {
  constexpr std::size_t most_functions = 10;
  const auto launcher = std::ranges::find(loss.explanations, Reason::launcher, &Explanation::reason);
  const double least = least_finding_share *
                       (seconds(run.wall) + (launcher == loss.explanations.end() ? 0 : launcher->seconds));
  const Explanation& first = loss.explanations[0];
  PlaceShares places = places_for(run, loss.cause, first);
  const Sentences own = sentences_for(run, loss.cause, first, places),
                  closing = wording::closing_for(run, loss.cause);
  Finding finding{.cause = loss.cause,
                  .seconds = loss.seconds,
                  .basis = loss.basis,
                  .parts = {{first.reason, first.seconds, first.basis, first.ranks}},
                  .ranks = first.ranks,
                  .evidence = wording::opening_for(run, loss.cause) + own.evidence + closing.evidence,
                  .advice = own.advice + closing.advice,
                  .code = first.code,
                  .fix = advised_fix(first)};
  for (const Explanation& next : std::span(loss.explanations).subspan(1)) {
    if (next.seconds > 0) finding.parts.push_back({next.reason, next.seconds, next.basis, next.ranks});
    const PlaceShares its_places = places_for(run, loss.cause, next);
    places.insert(places.end(), its_places.begin(), its_places.end());
    if (next.seconds >= least || (next.seconds == 0 && next.basis == Basis::assumed))
      add_further_reason(run, next, its_places, finding);
  }
  for (const Explanation& one : loss.explanations) {
    if (const auto* other = std::get_if<evidence::OtherProcess>(&one.evidence)) {
      for (const SeenProcess& process : other->processes) finding.processes.push_back(process.name);
    }
  }
  finding.places = by_identity(places);
  finding.evidence += wording::on_places(loss.cause, finding.places);
  finding.places.resize(std::min(finding.places.size(), most_functions));
  add_other_fixes(loss, least, finding);
  std::ranges::stable_sort(finding.code, std::greater(), &CodeShare::seconds);
  finding.code.resize(std::min(finding.code.size(), most_functions));
  std::set<std::string> hosts;
  for (const Rank rank : first.ranks) hosts.insert(run.host_of(rank));
  if (run.job->hosts_known) finding.hosts.assign(hosts.begin(), hosts.end());
  if (loss.when) add_time_span(run, *loss.when, finding);
  return finding;
}

std::vector<Finding> findings_of(const Run& run) {
  std::vector<Finding> findings;
  if (run.causes[Cause::hang]) findings.push_back(wording::hang_finding(run));
  for (const Loss& loss : losses_of(run)) findings.push_back(finding_of(run, loss));
  return findings;
}

}  // namespace mpiwhy
