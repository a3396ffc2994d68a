#include "analyzer/replay/passes.hpp"

#include <tbb/parallel_invoke.h>

#include <atomic>

#include "analyzer/replay/balance.hpp"
#include "analyzer/replay/replay.hpp"
#include "analyzer/timelines/memory.hpp"

namespace mpiwhy {
namespace {

struct Removal {
  Cause cause;
  bool Removed::*part;
  bool known;
  bool present;
};

// Each holds eight bytes a call. Where calls had messages, the room that their records left is enough.
bool has_room_for_two_replays(const Graph& graph) {
  constexpr double share_for_calls = 0.9;  // the rest is for the needs
  double events = 0;
  for (const Timeline& timeline : graph.block.timelines)
    events += static_cast<double>(timeline.figures.events);
  return static_cast<double>(graph.first_extra()) * (sizeof(Call) + 2 * sizeof(Time)) <
         share_for_calls * memory_per_event * events;
}

// For each scenario its progress at the borders, of which the last is its makespan.
std::vector<std::vector<Time>> replay_all(const Graph& graph, Time origin,
                                          const std::vector<Removed>& scenarios,
                                          std::span<const Time> borders, const ProgressReport& progress,
                                          const std::function<void()>& other_work) {
  std::vector<std::vector<Time>> results(scenarios.size());
  const std::size_t jobs = scenarios.size() + 1;
  std::atomic<std::size_t> begun = 0;
  const auto work_off = [&] {
    for (std::size_t job = begun++; job < jobs; job = begun++) {
      if (progress) progress("Replaying", static_cast<double>(job) / static_cast<double>(jobs));
      // It may take longest, and would then keep the other thread idle at the end.
      if (job == 0) {
        other_work();
        continue;
      }
      const Replayed replayed = replay(graph, origin, scenarios[job - 1]);
      results[job - 1] = progress_at(graph, origin, scenarios[job - 1], replayed, borders);
      results[job - 1].back() = replayed.makespan;
    }
  };
  // Workers must exchange in one order.
  if (graph.block.exchange.workers() > 1 || !has_room_for_two_replays(graph))
    work_off();
  else
    tbb::parallel_invoke(work_off, work_off);
  return results;
}

double share(Time part, Time whole) {
  return whole > Time{} ? std::min(seconds(part) / seconds(whole), 1.0) : 1;
}

// Both times are without what is untraced.
Efficiency efficiency_of(const Extent& extent, const Balance& balance, Time runtime, Time ideal_runtime) {
  const Time most = extent.compute.most - balance.paused_beside_busiest;
  Efficiency result{.load_balance = share(extent.compute.total / extent.ranks, most),
                    .serialization = share(most, ideal_runtime),
                    .transfer = share(ideal_runtime, runtime)};
  result.parallel = result.load_balance * result.serialization * result.transfer;
  return result;
}

Balance balance_of(Block& block, Time left, Time pauses_saved) {
  Remainder remainder{left, pauses_saved};
  for (const Timeline& timeline : block.timelines) {
    if (timeline.figures.present)
      remainder.ranks.push_back({timeline.figures.useful, timeline.figures.paused});
  }
  return balances_of(block.exchange, {&remainder, 1})[0];
}

// A wait that a window's edge has cut off is in no replay, and would pass for start-up.
void share_out_edges(Run& run, double longest_startup) {
  const double edges = run.causes.or_zero(Cause::startup) - longest_startup;
  const auto is_at_an_end = [](Cause cause) {
    return cause == Cause::startup || cause == Cause::shutdown || cause == Cause::hang;
  };
  double rest = seconds(run.wall);
  for (const Cause cause : all_causes) rest -= is_at_an_end(cause) ? run.causes.or_zero(cause) : 0;
  if (edges <= 0 || rest <= 0) return;
  run.causes[Cause::startup] = longest_startup;
  for (const Cause cause : all_causes) {
    if (auto& time = run.causes[cause]; time && !is_at_an_end(cause)) *time *= 1 + edges / rest;
  }
  if (run.lost_to_recorder) run.lost_to_recorder = scaled(*run.lost_to_recorder, 1 + edges / rest);
}

}  // namespace

std::vector<Stage> price_causes(const Graph& graph, const Extent& extent, std::span<const Time> borders,
                                const ProgressReport& progress, Run& run,
                                const std::function<void()>& other_work) {
  const bool hosts_known = graph.block.definitions.hosts_known;
  const bool has_pauses = extent.paused > Time{};
  // Pauses go last, so that a wait for a paused rank is left to them, in whatever call it was spent.
  const std::array<Removal, 9> steps = {{
      {Cause::startup, &Removed::startup, extent.initialized, true},
      {Cause::compute, &Removed::trace_storage, true, extent.trace_storage > Time{}},
      {Cause::compute, &Removed::recorder, true, extent.has_recorder_cost},
      {Cause::cpu_contention, &Removed::cpu_contention, extent.sampled, extent.queued > Time{}},
      {Cause::blocked, &Removed::blocked, extent.sampled, extent.asleep > Time{}},
      {Cause::mpi_io, &Removed::mpi_io, true, extent.transfers.file > Time{}},
      {Cause::network, &Removed::network, hosts_known, extent.transfers.network > Time{}},
      {Cause::local_communication, &Removed::local_communication, true, true},
      {Cause::untraced, &Removed::pauses, has_pauses, has_pauses},
  }};
  std::vector<Removed> scenarios;
  Removed removed;
  for (const Removal& step : steps) {
    removed.*step.part = true;
    if (step.present) scenarios.push_back(removed);
  }
  // POP counts all time outside MPI as useful, so its ideal run loses the transfers only.
  if (extent.queued + extent.asleep + extent.trace_storage + extent.paused > Time{} ||
      extent.has_recorder_cost) {
    scenarios.push_back({.startup = true, .mpi_io = true, .network = true, .local_communication = true});
  }
  const auto spans = replay_all(graph, extent.start, scenarios, borders, progress, other_work);
  std::vector<Stage> stages;

  Time left = extent.last_finalize - extent.start;
  auto span = spans.begin();
  for (const Removal& step : steps) {
    const Time before = left;
    if (step.present) left = std::min(left, stages.emplace_back(Stage{step.cause, *span++}).progress.back());
    if (step.known) run.causes[step.cause] = seconds(before - left);
    if (step.part == &Removed::trace_storage) run.lost_to_trace_storage = before - left;
    if (step.part == &Removed::recorder && step.present) run.lost_to_recorder = before - left;
  }
  const Time after_work = extent.end - extent.last_finalize;
  if (extent.finalized) run.causes[Cause::shutdown] = extent.hangs ? 0 : seconds(after_work);
  // The ranks of a killed job end at slightly different moments, and the last ones were waiting for the
  // others.
  if (!extent.finalized && !extent.hangs) left += after_work;
  const Time pauses_saved = from_seconds(run.causes.or_zero(Cause::untraced));
  Balance balance = balance_of(graph.block, left, pauses_saved);
  if (extent.hangs) {
    // A rank that hangs while others still work looks as if it had too little to do.
    const Time hung_early = std::min(
        balance.imbalance, (extent.hung_ranks * extent.last_finalize - extent.before_hanging) / extent.ranks);
    balance.imbalance -= hung_early;
    run.causes[Cause::hang] = seconds(after_work + hung_early);
  }
  const Time untraced = pauses_saved + balance.untraced();
  if (has_pauses) run.causes[Cause::untraced] = seconds(untraced);
  run.causes[Cause::serialization] = seconds(balance.serialization);
  run.causes[Cause::imbalance] = seconds(balance.imbalance);
  run.causes[Cause::compute] = seconds(balance.compute) + recording_of(run);
  run.efficiency =
      efficiency_of(extent, balance, spans.front().back() - untraced, spans.back().back() - untraced);
  if (graph.block.windows) share_out_edges(run, seconds(borders[0] - extent.start));
  return stages;
}

}  // namespace mpiwhy
