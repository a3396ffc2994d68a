// Messages and collectives are matched by their order, which a cut would spoil. So a message's tag is made to
// tell it from all others, and only those collectives stay that every member has.

#include <map>
#include <numeric>
#include <utility>

#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

using Context = std::pair<std::uint32_t, Scope>;

template <typename Operation>
std::vector<std::size_t> by_beginning(const Timeline& timeline, const std::vector<Operation>& operations) {
  std::vector<std::size_t> order(operations.size());
  std::iota(order.begin(), order.end(), 0);
  if (timeline.threads.size() == 1) return order;
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return operations[i].begin == no_call ? Time::max() : timeline.calls[operations[i].begin].enter;
  });
  return order;
}

// As a long recording has done already. Ends that get one tag by chance still match by their order.
void number_operations(Timeline& timeline) {
  for (auto* ends : {&timeline.sends, &timeline.receives}) {
    std::map<std::tuple<Rank, std::uint32_t, std::uint32_t>, std::uint32_t> counts;
    for (const std::size_t i : by_beginning(timeline, *ends)) {
      constexpr std::uint32_t far_apart = 0x9e3779b9;
      MessageEnd& end = (*ends)[i];
      end.tag =
          end.tag * far_apart + counts[{end.peer, static_cast<std::uint32_t>(end.communicator), end.tag}]++;
    }
  }
  std::map<Context, std::uint64_t> counts;
  timeline.collective_numbers.resize(timeline.collectives.size());
  for (const std::size_t i : by_beginning(timeline, timeline.collectives))
    timeline.collective_numbers[i] =
        counts[{timeline.collectives[i].communicator, timeline.collectives[i].scope}]++;
}

// The collectives of one communicator in one window, by their numbers.
struct Series {
  std::uint32_t communicator;
  Scope scope;
  std::uint32_t window;
  std::uint32_t members;
  std::uint64_t first, last;

  auto key() const { return std::tuple(communicator, scope, window); }
};
using AllSeries = std::map<std::tuple<std::uint32_t, Scope, std::uint32_t>, Series>;

void intersect(AllSeries& all, const Series& more) {
  const auto [entry, added] = all.try_emplace(more.key(), more);
  if (added) return;
  Series& common = entry->second;
  common.members += more.members;
  common.first = std::max(common.first, more.first);
  common.last = std::min(common.last, more.last);
}

class Cutter {
 public:
  Cutter(Timeline& timeline, const Windows& windows) : timeline_(timeline), windows_(windows) {}

  // None for a part that is not kept. One that never ended may lie beyond a running job's last window.
  std::optional<Series> series_of(std::size_t index) const {
    const CollectivePart& part = timeline_.collectives[index];
    const std::uint64_t number = timeline_.collective_numbers[index];
    if (part.begin == no_call || part.end == no_call || number == no_number) return std::nullopt;
    const Call &begin = timeline_.calls[part.begin], &end = timeline_.calls[part.end];
    if (!is_shown(begin) || !is_shown(end) || (is_cut_short(end) && !is_unfinished(part.end)))
      return std::nullopt;
    const std::size_t window = std::min(windows_.at_or_after(end.leave), windows_.kept().size() - 1);
    return Series{part.communicator, part.scope, static_cast<std::uint32_t>(window), 1, number, number};
  }

  AllSeries own_series() const {
    AllSeries own;
    for (std::size_t i = 0; i < timeline_.collectives.size(); ++i) {
      const auto one = series_of(i);
      if (!one) continue;
      Series& series = own.try_emplace(one->key(), *one).first->second;
      series.first = std::min(series.first, one->first);
      series.last = std::max(series.last, one->last);
    }
    return own;
  }

  void keep_common_collectives(const Definitions& definitions, const AllSeries& all) {
    std::vector<CollectivePart> kept;
    for (std::size_t i = 0; i < timeline_.collectives.size(); ++i) {
      const CollectivePart& part = timeline_.collectives[i];
      const auto own = series_of(i);
      const Series* common = own ? &all.at(own->key()) : nullptr;
      // At the end nothing follows that a missing member could shift, and a hang shows by who is missing.
      if (common && own->first >= common->first &&
          (own->window + 1 == windows_.kept().size() ||
           (own->last <= common->last && common->members == members_of(definitions, part.communicator))))
        kept.push_back(part);
      else if (part.end != no_call)
        timeline_.calls[part.end].unexplained = true;
    }
    timeline_.collectives = std::move(kept);
    timeline_.collective_numbers = {};
  }

  void cut() {
    new_index_.assign(timeline_.calls.size(), no_call);
    for (auto* ends : {&timeline_.sends, &timeline_.receives}) {
      for (MessageEnd& end : *ends) {
        if (end.end != no_call && is_cut_short(timeline_.calls[end.end])) end.end = no_call;
      }
    }
    for (Thread& thread : timeline_.threads) thread = cut(thread);
    timeline_.calls = std::move(calls_);
    timeline_.stalls = std::move(stalls_);
    renumber(timeline_.sends);
    renumber(timeline_.receives);
    renumber(timeline_.collectives);
    for (Handover& handover : timeline_.handovers)
      handover = {renumbered(handover.call), renumbered(handover.after)};
    std::erase_if(timeline_.handovers, [&](const Handover& handover) {
      return handover.call == no_call || handover.after == no_call ||
             timeline_.calls[handover.after].leave == timeline_.calls[handover.call].enter;
    });
    for (Unfinished& unfinished : timeline_.unfinished) unfinished.call = renumbered(unfinished.call);
    for (SlowTransfer& slow : timeline_.slow_transfers) slow.call = renumbered(slow.call);
    for (Interval& pause : timeline_.pauses)
      pause = {windows_.squeezed(pause.begin), windows_.squeezed(pause.end)};
    timeline_.pauses = united(std::move(timeline_.pauses));
    RankFigures& rank = timeline_.figures;
    const Interval working{rank.init_leave, rank.finalize_enter};
    if (windows_.has_gaps()) {
      const Interval part{std::max(working.begin, windows_.kept()[0].begin),
                          std::min(working.end, windows_.kept().back().end)};
      scale_counters(rank, shown_share(part));
    }
    for (Time* time : {&rank.start, &rank.init_enter, &rank.init_leave, &rank.finalize_enter, &rank.end})
      *time = windows_.squeezed(*time);
  }

 private:
  static std::size_t members_of(const Definitions& definitions, std::uint32_t index) {
    const auto& communicator = definitions.communicators[index];
    return definitions.groups[communicator.group].members.size() +
           (communicator.second_group ? definitions.groups[*communicator.second_group].members.size() : 0);
  }

  bool is_shown(const Call& call) const { return windows_.shows({call.enter, call.leave}); }
  bool is_cut_short(const Call& call) const { return !windows_.shows({call.leave, call.leave}); }
  bool is_unfinished(CallIndex call) const {
    return std::ranges::count(timeline_.unfinished, call, &Unfinished::call) > 0;
  }

  // Of what the rank itself has kept of the interval.
  double shown_share(Interval interval) const {
    return std::min(
        part_of(overlap(windows_.kept(), interval), interval.length() - overlap(timeline_.gaps, interval)),
        1.0);
  }

  Thread cut(const Thread& thread) {
    const auto first = static_cast<CallIndex>(calls_.size());
    Stall pending;
    bool stalled = false;
    for (CallIndex i = thread.first; i < thread.end; ++i) {
      Call call = timeline_.calls[i];
      const Stall stall = timeline_.stall_of(i);
      if (const double share = call.stalled ? shown_share({timeline_.gap_start(thread, i), call.enter}) : 0;
          share > 0) {
        for (const auto part : {&Stall::gap_queued, &Stall::gap_asleep, &Stall::gap_idle, &Stall::gap_for_gpu,
                                &Stall::gap_recorder})
          pending.*part += scaled(stall.*part, share);
        pending.gap_io = pending.gap_io || stall.gap_io;
        stalled = true;
      }
      if (!call.end_mark && !is_shown(call)) continue;
      pending.queued = scaled(stall.queued, call.stalled ? shown_share({call.enter, call.leave}) : 0);
      pending.one_wait = stall.one_wait;
      pending.further_weight = stall.further_weight;
      pending.call = new_index_[i] = calls_.size();
      call.stalled = std::exchange(stalled, false) || call.stalled;
      if (call.stalled) stalls_.push_back(pending);
      pending = {};
      // What it waited for lies beyond the window. Taken for a transfer, it would hide the other ranks'
      // losses.
      const bool only_waits = is_cut_short(call) && !call.file;
      call.enter = windows_.squeezed(call.enter);
      call.leave = windows_.squeezed(call.leave);
      call.ready = only_waits ? call.leave : call.enter;
      calls_.push_back(call);
    }
    return {first, static_cast<CallIndex>(calls_.size()), windows_.squeezed(thread.start)};
  }

  CallIndex renumbered(CallIndex call) const { return call == no_call ? no_call : new_index_[call]; }

  template <typename Operation>
  void renumber(std::vector<Operation>& operations) const {
    for (Operation& operation : operations) {
      operation.begin = renumbered(operation.begin);
      operation.end = renumbered(operation.end);
    }
    std::erase_if(operations, [](const Operation& operation) {
      return operation.begin == no_call && operation.end == no_call;
    });
  }

  Timeline& timeline_;
  const Windows& windows_;
  std::vector<CallIndex> new_index_;
  std::vector<Call> calls_;
  std::vector<Stall> stalls_;
};

}  // namespace

void cut_out(Block& block, const Windows& windows) {
  if (!block.job.is_long)
    block.for_each_rank([](Timeline& timeline, SiteTable&) { number_operations(timeline); });
  AllSeries all;
  for (Timeline& timeline : block.timelines) {
    for (const auto& [key, series] : Cutter(timeline, windows).own_series()) intersect(all, series);
  }
  std::vector<Series> own;
  for (const auto& [key, series] : std::exchange(all, {})) own.push_back(series);
  for (const Series& series : all_gather(block.exchange, own)) intersect(all, series);
  block.for_each_rank([&](Timeline& timeline, SiteTable&) {
    if (timeline.threads.empty()) return;
    Cutter cutter(timeline, windows);
    cutter.keep_common_collectives(block.definitions, all);

    cutter.cut();
  });
}

}  // namespace mpiwhy
