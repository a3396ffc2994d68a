// The run is priced in slices, and then split wherever the slices before and after differ by more than they
// do among themselves.

#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "analyzer/phases/passes.hpp"
#include "analyzer/replay/balance.hpp"
#include "analyzer/replay/replay.hpp"

namespace mpiwhy {
namespace {

constexpr std::size_t slice_count = 64;
// Fewer have no spread to speak of.
constexpr std::size_t fewest_slices = 4;
// A change is at least this share of the time, and this many standard errors of the slices.
constexpr double least_change = 0.1, least_errors = 6;
// A period with fewer calls a rank may be one phase of a step.
constexpr double fewest_calls = 8;

using PerSlice = std::array<Time, slice_count>;

template <typename Value>
Value sum_of(const std::array<Value, slice_count>& slices, std::size_t first, std::size_t end) {
  return std::reduce(slices.data() + first, slices.data() + end);
}

struct SliceWork {
  std::vector<PerSlice> useful, paused;  // by timeline; of the thread that has most
  std::array<std::uint64_t, slice_count> calls{};
};

// `part_before` gives a part of the gap before a call, which is spread evenly over that gap.
template <typename Part>
PerSlice sliced(const Timeline& timeline, const Thread& thread, std::span<const Time> borders,
                const Part& part_before) {
  PerSlice sums{};
  std::size_t slice = 0;
  for (CallIndex call = thread.first; call < thread.end; ++call) {
    const Time work = part_before(call);
    const Interval gap{timeline.gap_start(thread, call), timeline.calls[call].enter};
    if (gap.end <= borders[slice + 1] && gap.begin >= borders[slice]) [[likely]] {
      sums[slice] += work;
      continue;
    }
    for (;; ++slice) {
      sums[slice] += scaled(work, part_of(gap.overlap({borders[slice], borders[slice + 1]}), gap.length()));
      if (gap.end <= borders[slice + 1] || slice + 1 == slice_count) break;
    }
  }
  return sums;
}

SliceWork work_in(Block& block, std::span<const Time> borders) {
  SliceWork work{std::vector<PerSlice>(block.timelines.size()),
                 std::vector<PerSlice>(block.timelines.size())};
  std::array<std::atomic<std::uint64_t>, slice_count> calls{};
  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    const auto keep_larger = [&](std::vector<PerSlice>& ranks, const PerSlice& own) {
      PerSlice& largest = ranks[timeline.rank() - block.first_rank];
      if (std::reduce(own.begin(), own.end()) > std::reduce(largest.begin(), largest.end())) largest = own;
    };
    for (const Thread& thread : timeline.threads) {
      const auto useful = [&](CallIndex call) { return useful_before(timeline, thread, call); };
      const auto paused = [&](CallIndex call) { return timeline.stall_of(call).gap_paused; };
      keep_larger(work.useful, sliced(timeline, thread, borders, useful));
      if (!timeline.pauses.empty()) keep_larger(work.paused, sliced(timeline, thread, borders, paused));
      auto next = timeline.calls.begin() + thread.first;
      for (std::size_t slice = 0; slice < slice_count; ++slice) {
        const auto end = std::ranges::lower_bound(next, timeline.calls.begin() + thread.end - 1,
                                                  borders[slice + 1], {}, &Call::enter);
        const auto weighed = [&](double sum, const Call& call) {
          return sum + block.windows->weight_of_spread(call.enter);
        };
        calls[slice] +=
            block.has_gaps() ? std::llround(std::accumulate(next, end, 0.0, weighed)) : end - next;
        next = end;
      }
    }
  });
  std::ranges::copy(calls, work.calls.begin());
  work.calls = all_reduce(block.exchange, work.calls, [](auto sum, const auto& more) {
    std::ranges::transform(sum, more, sum.begin(), std::plus());
    return sum;
  });
  return work;
}

class PeriodPricer {
 public:
  PeriodPricer(Block& block, std::span<const Time> borders, std::span<const Stage> stages, const Run& run)
      : block_(block),
        borders_(borders),
        stages_(stages),
        run_(run),
        work_(work_in(block, borders)),
        ranks_(all_reduce(
            block.exchange,
            std::ranges::count_if(block.timelines, [](const Timeline& one) { return one.figures.present; }),
            std::plus())) {}

  // Each period is the slices from one of `firsts` to the next.
  std::vector<Period> price(const std::vector<std::size_t>& firsts) const {
    std::vector<Period> periods;
    std::vector<Remainder> remainders;
    for (std::size_t i = 0; i + 1 < firsts.size(); ++i)
      remainders.push_back(price_removals(firsts[i], firsts[i + 1], periods.emplace_back()));
    add_ranks(firsts, remainders);
    const std::vector<Balance> balances = balances_of(block_.exchange, remainders);
    for (std::size_t i = 0; i < periods.size(); ++i) {
      add(periods[i], Cause::untraced, balances[i].untraced());
      add(periods[i], Cause::serialization, balances[i].serialization);
      add(periods[i], Cause::imbalance, balances[i].imbalance);
      add(periods[i], Cause::compute, balances[i].compute);
    }
    return periods;
  }

  double ranks() const { return static_cast<double>(ranks_); }

 private:
  static void add(Period& period, Cause cause, Time time) {
    if (period.causes[cause]) *period.causes[cause] += seconds(time);
  }

  Remainder price_removals(std::size_t first, std::size_t end, Period& period) const {
    period.when = {borders_[first], borders_[end]};
    period.calls = static_cast<double>(sum_of(work_.calls, first, end));
    for (const Cause cause : all_causes) {
      if (run_.causes[cause]) period.causes[cause] = 0;
    }
    Remainder left{period.when.length()};
    for (const auto& [cause, progress] : stages_.subspan(1)) {
      const Time before = std::exchange(left.length, std::min(left.length, progress[end] - progress[first]));
      add(period, cause, before - left.length);
      if (cause == Cause::untraced) left.pauses_saved = before - left.length;
    }
    return left;
  }

  // Rank by rank, so that each one's slices are fetched from memory once.
  void add_ranks(std::span<const std::size_t> firsts, std::span<Remainder> remainders) const {
    for (Remainder& remainder : remainders) remainder.ranks.reserve(block_.timelines.size());
    for (std::size_t rank = 0; rank < block_.timelines.size(); ++rank) {
      if (!block_.timelines[rank].figures.present) continue;
      for (std::size_t i = 0; i < remainders.size(); ++i) {
        remainders[i].ranks.push_back({sum_of(work_.useful[rank], firsts[i], firsts[i + 1]),
                                       sum_of(work_.paused[rank], firsts[i], firsts[i + 1])});
      }
    }
  }

  Block& block_;
  std::span<const Time> borders_;
  std::span<const Stage> stages_;
  const Run& run_;
  SliceWork work_;
  std::int64_t ranks_;
};

// Each cause's share of a slice, and then the pace of the calls, in which a doubling counts as a quarter.
using Traits = std::array<double, all_causes.size() + 1>;

Traits traits_of(const Period& slice) {
  Traits traits{};
  for (const Cause cause : all_causes) {
    // A short slice cannot tell these two apart.
    const Cause counted = cause == Cause::serialization ? Cause::imbalance : cause;
    traits[static_cast<std::size_t>(counted)] += slice.causes.or_zero(cause) / seconds(slice.when.length());
  }
  traits.back() = std::log2(slice.calls + 1) / 4;
  return traits;
}

// In standard errors; 0 if the change is too small to matter.
double clearness(std::span<const Traits> before, std::span<const Traits> after) {
  constexpr double least_spread = 1e-3;
  double clearest = 0;
  for (std::size_t trait = 0; trait < before[0].size(); ++trait) {
    std::array<double, 2> means{};
    double squares = 0;
    for (const std::size_t side : {0, 1}) {
      const auto slices = side == 0 ? before : after;
      for (const Traits& slice : slices) means[side] += slice[trait] / static_cast<double>(slices.size());
      for (const Traits& slice : slices) squares += std::pow(slice[trait] - means[side], 2);
    }
    const auto a = static_cast<double>(before.size()), b = static_cast<double>(after.size());
    const double spread = std::sqrt(squares / (a + b - 2)) + least_spread;
    const double change = std::abs(means[0] - means[1]);
    if (change >= least_change) clearest = std::max(clearest, change / (spread * std::sqrt(1 / a + 1 / b)));
  }
  return clearest;
}

// From many short periods, joins the two neighbours that are most alike, for as long as any are.
std::vector<std::size_t> firsts_of_periods(const std::vector<Period>& slices, double ranks) {
  std::vector<Traits> traits;
  std::ranges::transform(slices, std::back_inserter(traits), traits_of);
  const auto score = [&](std::size_t first, std::size_t border, std::size_t end) {
    const auto calls = [&](std::size_t from, std::size_t to) {
      return std::accumulate(slices.data() + from, slices.data() + to, 0.0,
                             [](double sum, const Period& slice) { return sum + slice.calls; });
    };
    if (std::min(border - first, end - border) < fewest_slices ||
        std::min(calls(first, border), calls(border, end)) < fewest_calls * ranks)
      return 0.0;
    return clearness(std::span(traits).subspan(first, border - first),
                     std::span(traits).subspan(border, end - border));
  };
  std::vector<std::size_t> firsts;
  for (std::size_t first = 0; first <= slice_count; first += fewest_slices) firsts.push_back(first);
  for (;;) {
    std::pair<double, std::size_t> weakest{least_errors, 0};
    for (std::size_t i = 1; i + 1 < firsts.size(); ++i) {
      double best = score(firsts[i - 1], firsts[i], firsts[i + 1]);
      for (std::size_t border = firsts[i - 1] + 1; border < firsts[i + 1]; ++border) {
        if (const double moved = score(firsts[i - 1], border, firsts[i + 1]); moved > best)
          std::tie(best, firsts[i]) = std::pair(moved, border);
      }
      weakest = std::min(weakest, {best, i});
    }
    if (weakest.second == 0) return firsts;
    firsts.erase(firsts.begin() + static_cast<std::ptrdiff_t>(weakest.second));
  }
}

}  // namespace

std::vector<Time> slice_borders(const Extent& extent) {
  const Time begin = std::min(extent.initialized_at, extent.last_finalize);
  std::vector<Time> borders;
  for (std::size_t i = 0; i <= slice_count; ++i)
    borders.push_back(begin + scaled(extent.last_finalize - begin, static_cast<double>(i) / slice_count));
  borders.back() = extent.last_finalize;
  return borders;
}

void find_periods(Block& block, std::span<const Time> borders, std::span<const Stage> stages, Run& run) {
  Course& course = run.course;
  const Interval whole{run.start, run.start + run.wall};
  course.periods = {{whole, run.causes}};
  if (borders.back() - borders[0] < Time(slice_count)) return;
  const PeriodPricer pricer(block, borders, stages, run);
  std::vector<std::size_t> each(slice_count + 1);
  std::iota(each.begin(), each.end(), 0);
  course.slices = pricer.price(each);
  const std::vector<std::size_t> firsts = firsts_of_periods(course.slices, pricer.ranks());
  if (firsts.size() == 2) return;
  course.periods = pricer.price(firsts);
  Period &first = course.periods.front(), &last = course.periods.back();
  if (first.causes[Cause::startup]) first.causes[Cause::startup] = seconds(borders[0] - whole.begin);
  first.when.begin = whole.begin;
  const Interval after_work{borders.back(), whole.end};
  if (!run.causes[Cause::hang] || after_work.length() == Time{}) {
    *last.causes[run.causes[Cause::shutdown] ? Cause::shutdown : Cause::serialization] +=
        seconds(after_work.length());
    last.when.end = whole.end;
    return;
  }
  // In the last period it would hide what that has lost.
  Period stuck{after_work};
  for (const Cause cause : all_causes) {
    if (run.causes[cause]) stuck.causes[cause] = cause == Cause::hang ? seconds(after_work.length()) : 0;
  }
  course.periods.push_back(stuck);
}

}  // namespace mpiwhy
