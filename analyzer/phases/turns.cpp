// Why ranks take turns. What stays when each piece of work takes its mean time is built into the program's
// step. The rest comes from work that varies: for long, or briefly.

#include <mutex>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "analyzer/phases/passes.hpp"
#include "analyzer/replay/replay.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t time_bins = 16;
constexpr std::size_t longest_series = 768, shortest_series = 24;
// Random delays are far less alike than this at any lag.
constexpr double least_correlation = 0.5;

struct Piece {
  Time total{}, last{}, delays{}, brief_delays{};
  std::int64_t count = 0;
  // Of the brief changes between one time and the next, in ticks: twice the variance of `total`.
  double squares = 0;
};

struct RankTurns {
  WorkTimes means;
  std::array<Time, time_bins> lasting{};  // of its main thread: work that took as long the time before
  Time most_useful{};                     // of any thread
  Time delays{}, brief_delays{}, main_piece{};
  double variance = 0;
  bool is_random = false, is_regular = false;  // neither, if there are too few steps to tell
};

bool has_pattern(std::vector<double> series) {
  const double mean = std::reduce(series.begin(), series.end()) / static_cast<double>(series.size());
  for (double& value : series) value -= mean;
  const auto product = [&](std::size_t lag) {
    return std::inner_product(series.begin() + static_cast<std::ptrdiff_t>(lag), series.end(), series.begin(),
                              0.0) /
           static_cast<double>(series.size() - lag);
  };
  const double variance = product(0);
  for (std::size_t lag = 1; 3 * lag <= series.size(); ++lag) {
    // Two single delays are alike at their distance; a pattern is at twice that too.
    if (std::min(product(lag), product(2 * lag)) >= least_correlation * variance) return true;
  }
  return false;
}

RankTurns turns_of(const Timeline& timeline, Interval working) {
  RankTurns turns;
  std::unordered_map<std::uint64_t, Piece> pieces;
  // A delay that would be a finding by itself is no noise.
  const Time brief = scaled(working.length(), least_finding_share);
  const double bins_per_tick = time_bins * part_of(Time{1}, working.length());
  std::array<std::pair<std::uint64_t, Piece*>, 64> recent{};  // quicker than the map
  for (const Thread& thread : timeline.threads) {
    Time useful{};
    for (CallIndex call = thread.first; call < thread.end; ++call) {
      const Time work = useful_before(timeline, thread, call);
      useful += work;
      const std::uint64_t key = work_before(timeline, call);
      auto& slot = recent[(key ^ key >> 31U) % recent.size()];
      if (slot.second == nullptr || slot.first != key) slot = {key, &pieces[key]};
      Piece& piece = *slot.second;
      const Time change = piece.count > 0 ? std::chrono::abs(work - piece.last) : Time{};
      if (change < brief) piece.squares += std::pow(static_cast<double>(change.count()), 2);
      const Time lasting = std::min(work, std::exchange(piece.last, work));
      piece.total += work;
      const Time delay = piece.count++ > 0 ? work - lasting : Time{};
      piece.delays += delay;
      if (delay < brief) piece.brief_delays += delay;
      const double bin =
          static_cast<double>((timeline.calls[call].enter - working.begin).count()) * bins_per_tick;
      if (&thread == timeline.threads.data())
        turns.lasting[static_cast<int>(std::clamp<double>(bin, 0, time_bins - 1))] += lasting;
    }
    turns.most_useful = std::max(turns.most_useful, useful);
  }
  std::pair<Time, Time> main_piece{};  // its total and its mean
  std::pair<Time, std::uint64_t> most_delayed{};
  for (const auto& [key, piece] : pieces) {
    turns.means.emplace_back(key, piece.total / piece.count);
    turns.delays += piece.delays;
    if (std::cmp_greater_equal(piece.count, shortest_series)) {
      turns.brief_delays += piece.brief_delays;
      turns.variance += piece.squares / 2 * std::pow(seconds(Time{1}), 2);
    }
    if (piece.count > 1) main_piece = std::max(main_piece, {piece.total, piece.total / piece.count});
    most_delayed = std::max(most_delayed, {piece.delays, key});
  }
  std::ranges::sort(turns.means);
  turns.main_piece = main_piece.second;
  std::vector<double> series;
  for (const Thread& thread : timeline.threads) {
    for (CallIndex call = thread.first; call < thread.end && series.size() < longest_series; ++call) {
      if (work_before(timeline, call) == most_delayed.second)
        series.push_back(seconds(useful_before(timeline, thread, call)));
    }
  }
  if (series.size() < shortest_series) return turns;
  turns.is_regular = has_pattern(std::move(series));
  turns.is_random = !turns.is_regular;
  return turns;
}

struct AllTurns {
  std::array<Time, time_bins> most_in_bin{};
  Time most_lasting{}, most_useful{}, delays{}, random_delays{}, regular_delays{}, main_piece{};
  Time chance{};  // summed over ranks
};

AllTurns joined(AllTurns all, const AllTurns& more) {
  std::ranges::transform(all.most_in_bin, more.most_in_bin, all.most_in_bin.begin(), std::ranges::max);
  return {all.most_in_bin,
          std::max(all.most_lasting, more.most_lasting),
          std::max(all.most_useful, more.most_useful),
          all.delays + more.delays,
          all.random_delays + more.random_delays,
          all.regular_delays + more.regular_delays,
          std::max(all.main_piece, more.main_piece),
          all.chance + more.chance};
}

}  // namespace

Turns study_turns(const Graph& graph, bool replays, std::optional<Time> without_losses) {
  Block& block = graph.block;
  const Extent extent = extent_of(block);
  std::vector<WorkTimes> means(block.timelines.size());
  std::mutex mutex;
  AllTurns all;
  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    RankTurns own = turns_of(timeline, {extent.initialized_at, extent.last_finalize});
    means[graph.index_of(timeline)] = std::move(own.means);
    const std::scoped_lock lock(mutex);
    all = joined(
        all, {own.lasting, std::reduce(own.lasting.begin(), own.lasting.end()), own.most_useful, own.delays,
              own.is_random ? own.brief_delays : Time{}, own.is_regular ? own.delays : Time{}, own.main_piece,
              own.is_random ? from_seconds(std::sqrt(own.variance)) : Time{}});
  });
  all = all_reduce(block.exchange, all, joined);
  Turns turns{.chance = all.chance / extent.ranks};
  if (!replays) return turns;
  Removed steady = all_losses;
  steady.steady_work = &means;
  if (!without_losses) without_losses = replay(graph, extent.start, all_losses).makespan;
  const Time lost = *without_losses - all.most_useful;
  if (lost <= Time{}) return turns;
  const Time built_in = replay(graph, extent.start, steady).makespan - all.most_useful;

  turns.every_step = std::clamp(part_of(built_in, lost), 0.0, 1.0);
  // A bin's border may give one rank a step more than another.
  const Time drift = std::reduce(all.most_in_bin.begin(), all.most_in_bin.end()) - all.most_lasting -
                     static_cast<int>(time_bins) * all.main_piece;
  // Work that drifts also moves between call sites, so their means keep some of the drift.
  if (drift > built_in) turns.every_step = 0;
  turns.drift = std::clamp(part_of(drift, lost), 0.0, 1 - turns.every_step);
  constexpr double mostly = 2.0 / 3;
  const double rest = 1 - turns.every_step - turns.drift;
  // Delays explain their share of the rest, and cost no more than they lasted.
  const auto explained_by = [&](Time delays) {
    const double share = part_of(delays, all.delays);
    return share >= mostly ? std::min(rest * share, part_of(delays, lost)) : 0;
  };
  turns.brief = explained_by(all.random_delays);
  turns.in_order = explained_by(all.regular_delays);
  return turns;
}

}  // namespace mpiwhy
