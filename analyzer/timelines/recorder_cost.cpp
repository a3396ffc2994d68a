#include "analyzer/timelines/recorder_cost.hpp"

#include "analyzer/model/cause.hpp"
#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

// Less can hardly make a finding, and is not worth another replay.
constexpr double least_share_taken_out = least_finding_share / 5;

double nanoseconds_in(Time time) { return static_cast<double>(time.count()); }

double total_weight(const Timeline& timeline) {
  double weight = 0;
  if (!timeline.recorder_cost.stretched_by) {
    for (const Thread& thread : timeline.threads) weight += thread.end - thread.first - 1;
    for (const Stall& stall : timeline.stalls) weight += stall.further_weight;
    return weight;
  }
  for (const Thread& thread : timeline.threads) {
    for (CallIndex i = thread.first; i < thread.end; ++i)
      weight += timeline.weight_of(timeline.calls[i], timeline.stall_of(i));
  }
  return weight;
}

// The part of the rank's estimate that belongs to the calls in its timeline, which have that `weight`.
double due_ns(const Block& block, const Timeline& timeline, double weight) {
  const Process& process = block.job.ranks[timeline.rank()];
  const RecorderCost& cost = timeline.recorder_cost;
  const double total = std::max(nanoseconds_in(process.recorder_cost.value_or(Time{})), 0.0);
  if (cost.weight == 0) return block.asked || block.clipped_at ? 0 : total;
  if (!block.asked && !block.clipped_at) return total * (1 - cost.weight_in_waits / cost.weight);
  // The calls that the trace only counts are taken to be like those that it shows.
  const double all_calls = process.totals ? static_cast<double>(process.totals->calls)
                                          : cost.calls + static_cast<double>(process.untraced_calls);
  return total * std::min(weight / cost.weight * cost.calls / std::max(all_calls, cost.calls), 1.0);
}

void charge(const Block& block, Timeline& timeline, bool is_stretched) {
  const Process& process = block.job.ranks[timeline.rank()];
  if (!timeline.figures.present || !process.recorder_call_ns) return;
  RecorderCost& cost = timeline.recorder_cost;
  cost.is_charged = true;
  cost.stretched_by = is_stretched ? &*block.windows : nullptr;
  const double weight = total_weight(timeline), due = due_ns(block, timeline, weight);
  const auto for_each_weight = [&](double ns) {
    return Time(weight > 0 ? static_cast<Time::rep>(ns / weight) : 0);
  };
  cost.in_call = cost.half_price =
      for_each_weight(std::clamp(*process.recorder_call_ns * weight, 0.0, due) / 2);

  Time taken{}, other_work{};
  for (const Thread& thread : timeline.threads) {
    for (CallIndex i = thread.first; i < thread.end; ++i) {
      const Call& call = timeline.calls[i];
      const Stall& stall = timeline.stall_of(i);
      const Time gap = call.enter - timeline.work_start(thread, i);
      const Time in_gap = timeline.recorder_before(call, stall, gap);
      taken += in_gap + timeline.recorder_in(call, stall);
      other_work += stall.work_in(gap) - in_gap;
    }
  }
  const double rest = std::max(due - nanoseconds_in(taken), 0.0), room = nanoseconds_in(other_work);
  cost.share_of_rest = std::llround(std::ldexp(rest < room ? rest / room : 1, RecorderCost::share_bits));
  // What the gaps cannot hold was inside the calls, where their details are noted.
  if (rest > room) cost.in_call += std::min(for_each_weight(rest - room), 2 * cost.half_price);
}

}  // namespace

void weigh_calls(Timeline& timeline, std::span<const FoldedPolls> folded) {
  RecorderCost& cost = timeline.recorder_cost;
  for (const Thread& thread : timeline.threads) cost.calls += thread.end - thread.first - 1;
  cost.weight = cost.calls;
  const std::ptrdiff_t known = std::ssize(timeline.stalls);
  for (const FoldedPolls& run : folded) {
    if (run.count <= 1 || !is_replayed(timeline, run.call)) continue;
    const auto further = static_cast<double>(run.count - 1);
    cost.calls += further;
    cost.weight += further * folded_call_weight;
    std::vector<Stall>& stalls = timeline.stalls;
    Stall& stall =
        timeline.calls[run.call].stalled
            ? *std::ranges::lower_bound(stalls.begin(), stalls.begin() + known, run.call, {}, &Stall::call)
            : stalls.emplace_back(Stall{run.call});
    timeline.calls[run.call].stalled = true;
    stall.further_weight = static_cast<float>(further * folded_call_weight);
  }
  std::ranges::inplace_merge(timeline.stalls, timeline.stalls.begin() + known, {}, &Stall::call);
}

void charge_recorder_cost(Block& block, bool is_stretched) {
  double largest_share = 0;
  for (const Timeline& timeline : block.timelines) {
    const Process& process = block.job.ranks[timeline.rank()];
    if (!timeline.figures.present || !process.recorder_call_ns) continue;
    // A part of the run, or its timeline, may have most of the cost.
    const Time length = timeline.figures.end - timeline.figures.start;
    largest_share = std::max(largest_share, part_of(process.recorder_cost.value_or(Time{}), length));
  }
  if (all_reduce(block.exchange, largest_share, std::ranges::max) < least_share_taken_out) return;
  block.for_each_rank([&](Timeline& timeline, SiteTable&) { charge(block, timeline, is_stretched); });
}

}  // namespace mpiwhy
