// Shares out the budget: the whole run if it fits, and else each stretch. The rows' typical ranks come first.

#include <cmath>
#include <numeric>
#include <set>

#include "analyzer/excerpt/passes.hpp"

namespace mpiwhy::excerpt {
namespace {

constexpr std::size_t most_ranks_of_a_row = 64;
constexpr std::uint64_t cost_of_a_piece = 6;

struct Candidate {
  Rank rank = 0;
  std::uint64_t cost = 0;
  Time critical{};
};

Time critical_time(const Timeline& timeline, Interval interval) {
  Time time{};
  for (const CallRange& range : ranges_in(timeline, interval)) {
    for (CallIndex i = range.first; i < range.end; ++i) {
      const Call& call = timeline.calls[i];
      if (timeline.critical_calls[i].gap)
        time += interval.overlap({timeline.gap_start(timeline.threads[range.thread], i), call.enter});
      if (timeline.critical_calls[i].transfer) time += interval.overlap({call.ready, call.leave});
    }
  }
  return time;
}

std::vector<CallRange> united(std::vector<CallRange> ranges) {
  std::ranges::sort(ranges, {},
                    [](const CallRange& one) { return std::tuple(one.thread, one.window, one.first); });
  std::vector<CallRange> apart;
  for (const CallRange& range : ranges) {
    if (!apart.empty() && apart.back().thread == range.thread && apart.back().window == range.window &&
        range.first <= apart.back().end)
      apart.back().end = std::max(apart.back().end, range.end);
    else
      apart.push_back(range);
  }
  return apart;
}

class Chooser {
 public:
  Chooser(const Block& block, const Rows& rows, Interval whole)
      : block_(block),
        rows_(rows),
        whole_(whole),
        is_whole_(block.timelines.size()),
        held_of_row_(rows.typical.size()) {
    choice.ranges.resize(block.timelines.size());
  }

  // All of it if that fits, and else its start and its end.
  void add_whole_run() {
    const auto is_typical = [&](Rank rank) { return rows_.is_typical(rank); };
    hold(is_typical, {whole_.begin, whole_.begin}, 0);
    hold(is_typical, {whole_.end, whole_.end}, block_.has_gaps() ? block_.windows->kept().size() - 1 : 0);
    if (block_.has_gaps()) return;
    // The stretches of the other ranks need the rest.
    if (cost(is_typical, whole_) > left_ * 4 / 5) return;
    hold(is_typical, whole_, 0);
    if (cost([](Rank) { return true; }, whole_) <= left_) hold_others({}, whole_, 0, left_);
  }

  void add_stretch(const Wanted& wanted, std::size_t stretches_left) {
    const std::uint64_t share = left_ / stretches_left, left_before = left_;
    const Time pivot = wanted.subject.end;
    const std::size_t window = window_of(wanted.subject);
    const Interval bounds = bounds_of(window);
    const auto grown = [&](int quarter_octaves) {
      const double factor = std::exp2(quarter_octaves / 4.0);
      const auto reach = [&](Time length) {
        return from_seconds(std::min(factor * seconds(length), seconds(whole_.length()))) + Time(1);
      };
      const Time centre = std::clamp(pivot, bounds.begin, bounds.end);
      return bounds.within(
          {centre - reach(pivot - wanted.when.begin), centre + reach(wanted.when.end - pivot)});
    };
    const auto comes_first = [&](Rank rank) { return rank == wanted.rank || rows_.is_typical(rank); };
    const bool has_others = cost(std::not_fn(comes_first), grown(0)) > 0;
    constexpr int widest = 200;
    int fits = -widest;
    for (int too_much = widest; fits + 1 < too_much;) {
      const int middle = std::midpoint(fits, too_much);
      // Beyond what is wanted, they leave the others most of it.
      const std::uint64_t allowed = !has_others ? share : middle > 0 ? share / 3 : share * 3 / 4;
      (cost(comes_first, grown(middle)) <= allowed ? fits : too_much) = middle;
    }
    const Interval shown = grown(std::min(fits, 0)), subject = wanted.subject.within(shown);
    hold(comes_first, grown(fits), window);
    hold_others(wanted, shown, window, share - std::min(share, left_before - left_));
    choice.stretches.push_back(
        {{true_time(block_, window, shown.begin), true_time(block_, window, shown.end)},
         wanted.rank,
         wanted.thread,
         true_time(block_, window, subject.begin + subject.length() / 2)});
  }

  Choice choice;

 private:
  Interval bounds_of(std::size_t window) const {
    if (!block_.has_gaps()) return whole_;
    const Windows& windows = *block_.windows;
    return {windows.spread(windows.squeezed(windows.kept()[window].begin)),
            windows.spread(windows.squeezed(windows.kept()[window].end))};
  }

  // That has most of it.
  std::size_t window_of(Interval interval) const {
    std::size_t best = 0;
    for (std::size_t i = 1; block_.has_gaps() && i < block_.windows->kept().size(); ++i) {
      if (bounds_of(i).overlap(interval) > bounds_of(best).overlap(interval)) best = i;
    }
    return best;
  }

  std::size_t index_of(const Timeline& timeline) const { return timeline.rank() - block_.first_rank; }

  std::uint64_t own_cost(const Timeline& timeline, Interval interval) const {
    return is_whole_[index_of(timeline)] || timeline.threads.empty()
               ? 0
               : cost_of(timeline, interval) +
                     cost_of_a_piece * std::min(timeline.threads.size(), Excerpt::most_threads);
  }

  std::uint64_t cost(const std::function<bool(Rank)>& is_meant, Interval interval) const {
    std::uint64_t sum = 0;
    for (const Timeline& timeline : block_.timelines)
      sum += is_meant(timeline.rank()) ? own_cost(timeline, interval) : 0;
    return all_reduce(block_.exchange, sum, std::plus());
  }

  void hold(const std::function<bool(Rank)>& is_meant, Interval interval, std::size_t window) {
    left_ -= std::min(cost(is_meant, interval), left_);
    for (const Timeline& timeline : block_.timelines) {
      if (!is_meant(timeline.rank())) continue;
      std::vector<CallRange>& held = choice.ranges[index_of(timeline)];
      for (const CallRange& range : ranges_in(timeline, interval)) held.emplace_back(range).window = window;
      held = united(std::move(held));
      if (!block_.has_gaps() && interval.length() >= whole_.length()) is_whole_[index_of(timeline)] = true;
    }
  }

  // Those on the critical path first, and then the subject's neighbours.
  std::vector<Rank> others_within(std::uint64_t allowed, std::vector<Candidate> candidates, Rank subject) {
    const Rank near = subject == no_rank ? 0 : subject;
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& one) {
      return std::tuple(-one.critical, rows_.row_of[one.rank] != rows_.row_of[near],
                        std::max(one.rank, near) - std::min(one.rank, near));
    });
    std::vector<Rank> chosen;
    for (const Candidate& candidate : candidates) {
      std::set<Rank>& held = held_of_row_[rows_.row_of[candidate.rank]];
      if (candidate.cost > allowed || (held.size() == most_ranks_of_a_row && !held.contains(candidate.rank)))
        continue;
      held.insert(candidate.rank);
      chosen.push_back(candidate.rank);
      allowed -= candidate.cost;
    }
    std::ranges::sort(chosen);
    return chosen;
  }

  void hold_others(const Wanted& wanted, Interval interval, std::size_t window, std::uint64_t allowed) {
    std::vector<Candidate> own;
    for (const Timeline& timeline : block_.timelines) {
      const Rank rank = timeline.rank();
      if (const auto cost = own_cost(timeline, interval);
          cost > 0 && rank != wanted.rank && !rows_.is_typical(rank))
        own.push_back({rank, cost, critical_time(timeline, interval)});
    }
    const std::vector<Rank> chosen = broadcast(
        block_.exchange, others_within(allowed, gather(block_.exchange, std::move(own)), wanted.rank));
    hold([&](Rank rank) { return std::ranges::binary_search(chosen, rank); }, interval, window);
  }

  const Block& block_;
  const Rows& rows_;
  Interval whole_;
  std::uint64_t left_ = Excerpt::budget;
  std::vector<bool> is_whole_;               // by timeline
  std::vector<std::set<Rank>> held_of_row_;  // on worker 0
};

}  // namespace

std::vector<CallRange> ranges_in(const Timeline& timeline, Interval interval) {
  std::vector<CallRange> ranges;
  for (std::uint32_t i = 0; i < std::min(timeline.threads.size(), Excerpt::most_threads); ++i) {
    const Thread& thread = timeline.threads[i];
    // The end mark stands for all that follows it.
    const auto calls = std::span(timeline.calls).subspan(thread.first, thread.end - thread.first - 1);
    const auto index = [&](auto found) {
      return static_cast<CallIndex>(thread.first + (found - calls.begin()));
    };
    ranges.push_back({i, index(std::ranges::lower_bound(calls, interval.begin, {}, &Call::leave)),
                      index(std::ranges::upper_bound(calls, interval.end, {}, &Call::leave)) + 1});
    ranges.back().end = std::max(ranges.back().end, ranges.back().first + 1);
  }
  return ranges;
}

std::uint64_t cost_of(const Timeline& timeline, Interval interval) {
  std::uint64_t calls = 0;
  for (const CallRange& range : ranges_in(timeline, interval)) calls += range.end - range.first;
  const std::uint64_t operations =
      timeline.sends.size() + timeline.receives.size() + timeline.collectives.size();
  return 2 * calls + calls * operations / std::max<std::size_t>(timeline.calls.size(), 1);
}

Time true_time(const Block& block, std::size_t window, Time time) {
  return block.has_gaps() ? block.windows->true_time(window, time) : time;
}

Choice choose_calls(const Block& block, const Rows& rows, Interval whole, std::span<const Wanted> wanted) {
  Chooser chooser(block, rows, whole);
  chooser.add_whole_run();
  for (std::size_t i = 0; i < wanted.size(); ++i) chooser.add_stretch(wanted[i], wanted.size() - i);
  return std::move(chooser.choice);
}

}  // namespace mpiwhy::excerpt
