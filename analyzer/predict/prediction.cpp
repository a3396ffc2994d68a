#include "analyzer/predict/prediction.hpp"

#include <cmath>

#include "analyzer/rules/completeness.hpp"
#include "analyzer/wording/caveats.hpp"
#include "analyzer/wording/comparisons.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::predict {
namespace {

constexpr double tolerated_slowdown = 1 + least_finding_share;
// Of the wall time: the error that predictions are validated to.
constexpr double tolerated_misfit = 0.1;
constexpr double least_change_told = 0.005;  // less rounds to no percent
constexpr double gigabit = 1e9 / 8;
constexpr double slowest_link = 1e3, fastest_link = 1e4 * gigabit;  // that are searched

// The value between `harmless` and `ruinous` at which the job gets 5% slower; nothing if it never does.
std::optional<double> tolerance(const Model& model, double wall, std::optional<double> Change::*knob,
                                double harmless, double ruinous) {
  const auto too_slow = [&](double value) {
    Change change;
    change.*knob = value;
    return model.predict(change) > tolerated_slowdown * wall;
  };
  if (!too_slow(ruinous)) return std::nullopt;
  for (int step = 0; step < 14; ++step) {
    const double middle = std::sqrt(harmless * ruinous);
    (too_slow(middle) ? ruinous : harmless) = middle;
  }
  return std::sqrt(harmless * ruinous);
}

void add_usual_choices(const Model& model, const Run& run, Prediction& prediction) {
  const std::size_t ranks = run.job->ranks.size();
  // On one host a network changes nothing, so ask what it would cost to use two.
  const bool one_host = run.job->hosts.size() == 1;
  const auto placement = one_host ? std::optional(in_blocks_of((ranks + 1) / 2, ranks)) : std::nullopt;
  const std::string prefix = one_host ? "two hosts, " : "";
  for (const int gigabits : {1, 10, 100}) {
    prediction.choices.push_back(
        {fmt::format("{}{} Gbit/s", prefix, gigabits), model.estimate({gigabits * gigabit, {}, placement})});
  }
  if (one_host || !run.job->uses_gpus)
    prediction.choices.push_back({"one host", model.estimate({.placement = in_blocks_of(ranks, ranks)})});
  prediction.choices.push_back({prefix + "ideal network", model.estimate({INFINITY, 0, placement})});
  prediction.assumptions = model.assumptions({gigabit, {}, placement.value_or(in_blocks_of(ranks, ranks))});
  if (one_host) return;
  const Link& link = model.machine().network;
  const double wall = seconds(run.wall);
  prediction.tolerated_latency =
      tolerance(model, wall, &Change::latency, std::max(link.latency, 1e-9), link.latency + wall);
  prediction.tolerated_bandwidth = tolerance(model, wall, &Change::bandwidth, fastest_link, slowest_link);
  if (prediction.tolerated_bandwidth)
    prediction.tolerated_achieved_rate = model.achieved_rate({prediction.tolerated_bandwidth});
}

// The model keeps each rank's computing as it was, so each must keep its share of a GPU.
void require_enough_gpus(const Run& run, std::size_t ranks_per_host) {
  const Job& job = *run.job;
  const std::size_t hosts = (job.ranks.size() + ranks_per_host - 1) / ranks_per_host;
  if (!job.uses_gpus || hosts >= job.hosts.size()) return;
  const std::size_t used = gpus_in_use(run), each = run.gpus.size() / job.hosts.size();
  if (used > 0 && used <= hosts * each) return;
  throw formats::InputError(
      run.name,
      fmt::format("the job uses GPUs on {} hosts, and {} a host would leave it only those of {}; the "
                  "trace cannot show how long it would then compute",
                  job.hosts.size(), words::counted(ranks_per_host, "rank"), hosts));
}

std::string words_for(const Question& question) {
  std::vector<std::string> parts;
  if (question.bandwidth) parts.push_back(fmt::format("a link of {}", words::bit_rate(*question.bandwidth)));
  if (question.latency) parts.push_back(fmt::format("a latency of {}", words::seconds(*question.latency)));
  if (question.ranks_per_host)
    parts.push_back(fmt::format("{} a host", words::counted(*question.ranks_per_host, "rank")));
  return words::list(parts);
}

void note_limits(const Run& run, const Question& question, Prediction& prediction) {
  prediction.left_out = {
      "Computing, start-up and waiting for a CPU keep their measured times, though a fuller host may compute "
      "more slowly.",
      "A host can fill any link, and switches hold back no more than the trace shows them to."};
  const std::size_t ranks = run.job->ranks.size();
  const std::size_t fullest = std::min<std::size_t>(
      question.ranks_per_host.value_or(question.asks_for_change() || run.job->uses_gpus ? 0 : ranks), ranks);
  const auto cores = run.job->host_of(run.ranks.front().rank).cores;
  const bool waited = run.causes.or_zero(Cause::cpu_contention) >= least_finding_share * seconds(run.wall);
  const std::string crowding =
      cores && fullest > *cores
          ? fmt::format("{} ranks on one host are more than its {} cores", fullest, *cores)
          : "";
  if (waited) {
    prediction.warnings.push_back(fmt::format(
        "The run lost {} waiting for CPUs. The prediction assumes the same wait{}. Cure that first.",
        words::seconds(run.causes.or_zero(Cause::cpu_contention)),
        crowding.empty() ? "" : ", which may be too little: " + crowding));
  } else if (!crowding.empty()) {
    prediction.warnings.push_back(crowding +
                                  ". The prediction leaves out the time that they would wait for one.");
  }
  if (run.job->hosts.size() == 1 && question.asks_for_change() && !question.ranks_per_host) {
    prediction.warnings.emplace_back(
        "All ranks were on one host, so the network changes nothing. Add --ranks-per-host to spread them.");
  }
}

std::string prediction_verdict(const Prediction& prediction) {
  const double wall = seconds(prediction.run.wall);
  const auto outcome = [&](const Estimate& estimate) {
    const double predicted = estimate.likely;
    if (estimate.cannot_tell) {
      return fmt::format(
          "would take from {} to {}, instead of {}. The trace cannot tell whether the hosts' links hold the "
          "data back, or something that stays, such as a switch",
          words::seconds(estimate.low), words::seconds(estimate.high), words::seconds(wall));
    }
    const double change = wall > 0 ? predicted / wall - 1 : 0;
    return fmt::format(
        "would take {} ({} to {}) instead of {}: {}", words::seconds(predicted), words::seconds(estimate.low),
        words::seconds(estimate.high), words::seconds(wall),
        std::abs(change) < least_change_told ? "no change"
        : change >= 1                        ? wording::times_as_long(change)
                      : fmt::format("{} {}", words::percent(std::abs(change)), change < 0 ? "less" : "more"));
  };
  if (!prediction.change.empty())
    return fmt::format("With {}, the job {}.", prediction.change, outcome(prediction.predicted));
  if (prediction.run.job->ranks.size() == 1) return "The job has one rank, so no network can change it.";
  if (prediction.run.job->hosts.size() == 1) {
    return fmt::format("The job ran on one host. On two, joined by 10 Gbit/s, it {}.",
                       outcome(prediction.choices[1].wall));
  }
  const std::string map =
      prediction.proposal && prediction.proposal->predicted.likely < (1 - least_finding_share) * wall
          ? fmt::format("With a better map of ranks to hosts, the job {}. ",
                        outcome(prediction.proposal->predicted))
          : "";
  return map + fmt::format("With an ideal network, the job {}. No link can save more.",
                           outcome(prediction.choices.back().wall));
}

}  // namespace

Prediction predict(const Study& study, Run run, const Question& question) {
  if (!run.job->hosts_known)
    throw formats::InputError(run.name, "the trace does not name its hosts, which a prediction needs");
  if (!shows_waits(run))
    throw formats::InputError(run.name,
                              "the trace does not show its messages arriving, which a prediction needs");
  if (question.ranks_per_host) require_enough_gpus(run, *question.ranks_per_host);
  Prediction prediction{std::move(run), words_for(question)};
  const Run& traced = prediction.run;
  const Model model(study, traced, question.reference);
  prediction.warnings = caveats_of(traced);
  prediction.misfit = model.misfit();

  Change change{question.bandwidth, question.latency};
  if (question.ranks_per_host)
    change.placement = in_blocks_of(*question.ranks_per_host, traced.job->ranks.size());
  prediction.predicted = model.estimate(change);
  prediction.assumptions = model.assumptions(change);
  if (!question.asks_for_change()) add_usual_choices(model, traced, prediction);
  if (const auto placement = question.ranks_per_host ? std::nullopt : propose_placement(traced)) {
    change.placement = placement->hosts;
    const Estimate predicted = model.estimate(change);
    if (predicted.likely < prediction.predicted.likely) prediction.proposal = {*placement, predicted};
  }
  if (prediction.misfit > tolerated_misfit * seconds(traced.wall)) {
    prediction.warnings.push_back(
        fmt::format("The model misses the run as it was by {}, so a prediction may be off by as much.",
                    words::seconds(prediction.misfit)));
  }
  if (prediction.predicted.cannot_tell ||
      std::ranges::any_of(prediction.choices, [](const Choice& choice) { return choice.wall.cannot_tell; })) {
    prediction.warnings.emplace_back(
        "The trace cannot tell whether faster links would help. Run `osu_bw` between two of these hosts: if "
        "it gets much more than the achieved rate given here, they would not.");
  }
  note_limits(traced, question, prediction);
  prediction.verdict = prediction_verdict(prediction);
  return prediction;
}

}  // namespace mpiwhy::predict
