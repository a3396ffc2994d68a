#include "analyzer/rules/extra_computing.hpp"

#include "analyzer/model/cores.hpp"
#include "analyzer/rules/arguments.hpp"
#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/code_changes.hpp"
#include "analyzer/rules/full_hosts.hpp"
#include "analyzer/rules/losses.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy {
namespace {

bool have_profiles(const Comparison& runs) { return runs.run.has_profile() && runs.base.has_profile(); }

std::vector<CodeShare> slower_functions(const Comparison& runs) {
  if (!have_profiles(runs)) return {};
  return grown_code(code_of(runs.run), code_of(runs.base), runs.factor);
}

// Unused cores cost a share of whatever the job computes. They explain a change only if the base used more.
bool may_explain_change(const Comparison& runs, std::optional<Reason> reason) {
  if (reason == Reason::memory_bandwidth || reason == Reason::memory_latency) return false;
  if (reason == Reason::idle_cores) return !runs.is_scaling && cores_of(runs.base) > cores_of(runs.run);
  return reason != Reason::hyper_threads || rules::ranks_on_hyper_threads(runs.base).empty();
}

// What shows within one run, as far as it grew.
Explanations grown_reasons(const Comparison& runs, double least) {
  if (!have_profiles(runs)) return {};
  Explanations found =
      grown_explanations(explanations_of(runs.run, Cause::compute), runs.base, runs.factor, Cause::compute);
  std::erase_if(found, [&](const Explanation& one) {
    return one.seconds < least || !may_explain_change(runs, one.reason);
  });
  return found;
}

// By how much the program has grown apart from one function, as a share; empty if there is little else.
std::optional<double> growth_beside(const Comparison& runs, const std::string& function) {
  const auto rest_of = [&](const Run& run) {
    double rest = 0;
    for (const FunctionSpread& code : code_of(run)) rest += code.name == function ? 0 : code.seconds;
    return rest;
  };
  const double before = rest_of(runs.base);
  if (before <= least_finding_share * computing_of(runs.base)) return std::nullopt;
  return std::max(rest_of(runs.run) / (runs.factor * before) - 1, 0.0);
}

evidence::SlowerCode lead_to(const Comparison& runs, const CodeShare& function) {
  using Lead = evidence::SlowerCode::Lead;
  const auto [kind, seconds] = grown_kind(runs.run, runs.base, runs.factor);
  evidence::SlowerCode seen{.kind = kind, .kind_seconds = seconds};
  if (runs.is_scaling) {
    seen.lead = Lead::more_cores;
  } else if (const auto file = changed_file(runs.run, runs.base, function)) {
    seen.lead = *file == runs.run.job->program ? Lead::program : Lead::library;
    seen.file = *file;
  } else if (const Sameness arguments = sameness_of(runs.run.job->arguments, runs.base.job->arguments);
             arguments != Sameness::same) {
    seen.lead = arguments == Sameness::different ? Lead::arguments : Lead::masked_arguments;
  }
  return seen;
}

// Slower cores slow all functions alike. So unless the code or its arguments changed on like CPUs, a few
// functions explain only what they grew beyond the rest, and the first must have grown clearly more.
std::optional<Explanation> slower_code(const Comparison& runs, double unexplained) {
  constexpr std::size_t few = 10;
  std::vector<CodeShare> slower = slower_functions(runs);
  if (slower.empty() || (runs.is_scaling && may_be_full_hosts(runs))) return std::nullopt;
  using Lead = evidence::SlowerCode::Lead;
  const evidence::SlowerCode seen = lead_to(runs, slower[0]);
  const bool has_changed =
      seen.lead == Lead::library || seen.lead == Lead::program || seen.lead == Lead::arguments;
  if (!has_changed || !have_like_cpus(runs.run, runs.base)) {
    const auto common = growth_beside(runs, slower[0].name);
    if (!common) return std::nullopt;
    const CodeShare first = slower[0];
    slower = grown_code(code_of(runs.run), code_of(runs.base), runs.factor * (1 + *common));
    const auto beyond = std::ranges::find(slower, first.name, &CodeShare::name);
    if (beyond == slower.end() || 2 * beyond->seconds <= first.seconds) return std::nullopt;
  }
  double covered = 0;
  for (const CodeShare& code : std::span(slower).first(std::min(slower.size(), few))) covered += code.seconds;
  if (2 * covered < unexplained) return std::nullopt;
  return Explanation{
      .reason = Reason::slower_code, .seconds = std::min(covered, unexplained), .evidence = seen};
}

// Then neither the hosts nor their cores explain it.
bool has_grown_in_gpu_waits(const Comparison& runs, double unexplained) {
  const auto blocked = [](const RankFigures& rank) { return rank.gpu.blocked; };
  const double grown = runs.run.mean_seconds(blocked) - runs.factor * runs.base.mean_seconds(blocked);
  return grown > 0 && 2 * grown > unexplained;
}

evidence::UnknownComputing open_question(const Comparison& runs, double unexplained) {
  using Doubt = evidence::UnknownComputing::Doubt;
  if (has_grown_in_gpu_waits(runs, unexplained)) return {Doubt::gpus};
  if (runs.has_more_traffic) return {Doubt::more_traffic};
  if (!runs.run.sampled() || !runs.base.sampled()) return {Doubt::no_samples};
  const std::size_t per_host = runs.base.job->ranks_per_host();
  if (runs.side_by_side) {
    if (unexplained < rules::like_ranks_differ_by * computing_of(runs.run)) return {Doubt::within_noise};
    return {copies_may_have_spilled(runs) ? Doubt::work_or_larger_copies : Doubt::not_full_hosts, per_host};
  }
  const bool fills_hosts = runs.is_scaling && runs.run.job->ranks.size() > runs.base.job->ranks.size() &&
                           runs.run.job->ranks_per_host() > per_host;
  return {fills_hosts ? Doubt::work_or_full_hosts : Doubt::work_or_cores, per_host};
}

}  // namespace

bool have_like_cpus(const Run& a, const Run& b) {
  const auto is_like = [&](const Host& host) { return host.cpu_model == a.job->hosts[0].cpu_model; };
  return std::ranges::all_of(a.job->hosts, is_like) && std::ranges::all_of(b.job->hosts, is_like);
}

Loss extra_computing(const Comparison& comparison, double seconds) {
  const double least = least_finding_share * seconds;
  Explanations found = grown_reasons(comparison, least);
  const auto unexplained = [&] { return seconds - seconds_of(found); };
  // A function that faults has grown too, and must not be blamed for that a second time.
  if (2 * unexplained() < seconds) {
    if (unexplained() >= least) found.push_back({.seconds = unexplained()});
    return loss_of(Cause::compute, seconds, std::move(found));
  }
  const std::size_t within_one_run = found.size();
  if (comparison.run.sampled() && comparison.base.sampled() && !comparison.has_more_traffic &&
      !has_grown_in_gpu_waits(comparison, unexplained())) {
    for (const auto rule : {full_hosts, replicated_work, slower_code}) {
      if (auto one = rule(comparison, unexplained()); one && one->seconds >= least)
        found.push_back(std::move(*one));
    }
  }
  if (unexplained() >= least)
    found.push_back({.seconds = unexplained(), .evidence = open_question(comparison, unexplained())});
  const std::span compared = std::span(found).subspan(within_one_run);
  for (Explanation& one : compared) {
    if (one.places.empty()) one.places = grown_computing(comparison);
    for (const RankFigures& rank : comparison.run.ranks) one.ranks.push_back(rank.rank);
  }
  std::ranges::max_element(compared, {}, &Explanation::seconds)->code = slower_functions(comparison);
  return loss_of(Cause::compute, seconds, std::move(found));
}

}  // namespace mpiwhy
