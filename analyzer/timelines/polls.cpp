#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

using namespace std::chrono_literals;

// CPU time between two polls that ends the run, and the mean below which the loop does nothing but poll.
constexpr Time work_between_runs = 50us;
constexpr Time idle_loop_turn = 2us;
// A stretch this many times as long as another decides what the two together are.
constexpr int outweighs = 4;

struct PollRun {
  CallIndex last = 0;
  bool succeeded = false;
  std::uint64_t polls = 0;
  double weight = 0;
  Time working{};  // between the polls, on the CPU
  Stall between;   // between the polls, off it
  Time queued_inside{};

  bool is_waiting() const {
    return succeeded && !between.gap_io &&
           (working < idle_loop_turn * static_cast<std::int64_t>(polls) || between.gap_idle > working);
  }
};

class PollMerger {
 public:
  PollMerger(Timeline& timeline, std::span<const FunctionKind> kinds, std::span<const FoldedPolls> folded)
      : timeline_(timeline),
        kinds_(kinds),
        folded_(folded),
        new_index_(timeline.calls.size(), no_call),
        main_end_(timeline.threads[0].end) {}

  void merge() {
    for (Thread& thread : timeline_.threads) {
      const CallIndex first = kept_;
      for (CallIndex next = thread.first; next < thread.end;) next = keep_from(next) + 1;
      thread = {first, kept_, thread.start};
    }
    timeline_.calls.resize(kept_);
    timeline_.stalls = std::move(stalls_);
    renumber(timeline_.sends);
    renumber(timeline_.receives);
    renumber(timeline_.collectives);
    for (SlowTransfer& slow : timeline_.slow_transfers) slow.call = new_index_[slow.call];
    for (Unfinished& unfinished : timeline_.unfinished) unfinished.call = new_index_[unfinished.call];
  }

 private:
  bool is_failed_poll(const Call& call) const {
    const FunctionKind kind = call.end_mark ? FunctionKind::plain : kinds_[call.function];
    return (kind == FunctionKind::poll || kind == FunctionKind::probe) && !call.completes;
  }

  // Such as MPI_Get_count or MPI_Irecv between a probe and its receive.
  static bool is_neutral(const Call& call) {
    const bool may_have_waited = call.unexplained && call.leave - call.enter > work_between_runs;
    return !call.end_mark && !call.has_effect && !call.file && !may_have_waited;
  }

  void add_call(PollRun& run, CallIndex index) const {
    const Call& call = timeline_.calls[index];
    const Stall stall = timeline_.stall_of(index);
    const auto folded = std::ranges::lower_bound(folded_, index, {}, &FoldedPolls::call);
    run.last = index;
    run.between.one_wait = std::max(run.between.one_wait, stall.one_wait);
    run.queued_inside += stall.queued;
    run.weight += 1 + stall.further_weight;
    if (folded == folded_.end() || folded->call != index) {
      ++run.polls;
      return;
    }
    run.polls += folded->count;
    run.working += call.leave - call.enter - folded->inside;
  }

  PollRun run_from(CallIndex first) const {
    PollRun run;
    add_call(run, first);
    bool probed = kinds_[timeline_.calls[first].function] == FunctionKind::probe;
    while (!run.succeeded) {
      const Call& next = timeline_.calls[run.last + 1];
      if (next.collective) break;
      const Stall stall = timeline_.stall_of(run.last + 1);
      if (stall.gap_recorder > Time{}) break;
      if (!timeline_.pauses.empty() &&
          overlap(timeline_.pauses, {timeline_.calls[run.last].leave, next.enter}) > Time{})
        break;
      const Time working = next.enter - timeline_.calls[run.last].leave - stall.gap_queued - stall.gap_idle;
      const Time elapsed = timeline_.calls[run.last].leave - timeline_.calls[first].enter;
      // Interrupts and page faults make a few turns of any long polling loop slow.
      const bool hiccup = !next.end_mark && outweighs * stall.gap_idle < elapsed &&
                          kinds_[next.function] == FunctionKind::poll && outweighs * working < elapsed;
      const bool only_waited =
          hiccup || (!stall.gap_io && (working < work_between_runs || stall.gap_idle > outweighs * working));
      if (!(only_waited || probed) || !(next.completes || is_failed_poll(next) || is_neutral(next))) break;
      probed = probed || kinds_[next.function] == FunctionKind::probe;
      run.succeeded = next.completes;
      run.working += working;
      run.between.gap_io = run.between.gap_io || (stall.gap_io && !hiccup);
      run.between.gap_queued += stall.gap_queued;
      run.between.gap_idle += stall.gap_idle;
      run.between.gap_asleep += stall.gap_asleep;
      add_call(run, run.last + 1);
    }
    return run;
  }

  // Keeps the call at `first`, or the run that starts there. Returns the last call used.
  CallIndex keep_from(CallIndex first) {
    Call call = timeline_.calls[first];
    Stall stall = timeline_.stall_of(first);
    CallIndex last = first;
    if (is_failed_poll(call)) {
      const PollRun run = run_from(first);
      last = run.last;
      absorb(run, call, stall);
      for (CallIndex i = first; i <= last; ++i) call.stalled = call.stalled || timeline_.calls[i].stalled;
    }
    std::fill(new_index_.begin() + first, new_index_.begin() + last + 1, kept_);
    stall.call = kept_;
    if (call.stalled) stalls_.push_back(stall);
    timeline_.calls[kept_++] = call;
    return last;
  }

  void absorb(const PollRun& run, Call& call, Stall& stall) const {
    const Call& last = timeline_.calls[run.last];
    const Standstill& standstill = timeline_.figures.standstill;
    const bool is_endless =
        standstill.polling && run.last < main_end_ && call.enter >= standstill.polling_since;
    const bool waiting = run.is_waiting() || is_endless;
    if (last.leave - last.enter > last.enter - call.enter) {
      call.function = last.function;
      call.path = last.path;
    }
    call.leave = last.leave;
    call.network = last.network;
    call.file = last.file;
    call.ends_started_collective = last.ends_started_collective;
    call.blocks = true;
    call.unexplained = last.unexplained || !run.succeeded;
    stall.one_wait = run.between.one_wait;
    stall.queued = run.queued_inside + (waiting ? run.between.gap_queued : Time{});
    stall.further_weight = waiting ? 0 : static_cast<float>(run.weight - 1);
    if (waiting) {
      timeline_.recorder_cost.weight_in_waits += run.weight - 1;
      return;
    }
    call.stalled = call.stalled || run.weight > 1;
    call.enter += run.working + run.between.gap_queued + run.between.gap_idle;
    call.ready = call.enter;
    stall.gap_queued += run.between.gap_queued;
    stall.gap_idle += run.between.gap_idle;
    stall.gap_asleep += run.between.gap_asleep;
  }

  template <typename Operations>
  void renumber(Operations& operations) const {
    for (auto& operation : operations) {
      if (operation.begin != no_call) operation.begin = new_index_[operation.begin];
      if (operation.end != no_call) operation.end = new_index_[operation.end];
    }
  }

  Timeline& timeline_;
  std::span<const FunctionKind> kinds_;
  std::span<const FoldedPolls> folded_;
  std::vector<CallIndex> new_index_;
  CallIndex main_end_;  // before the merge
  std::vector<Stall> stalls_;
  CallIndex kept_ = 0;
};

}  // namespace

void find_endless_polling(Timeline& timeline, std::span<const FunctionKind> kinds,
                          std::span<const FoldedPolls> folded, Interval part) {
  Standstill& standstill = timeline.figures.standstill;
  if (standstill.until <= standstill.since) return;
  const Thread& main = timeline.threads[0];
  CallIndex first = no_call, last = no_call;
  std::int64_t polls = 0;
  Time working{}, idle{};
  for (CallIndex i = main.end - 1; i-- > main.first && timeline.calls[i].enter >= standstill.since;) {
    if (kinds[timeline.calls[i].function] != FunctionKind::poll) continue;
    first = i;
    if (last == no_call) last = i;
  }
  if (last == no_call) return;
  for (CallIndex i = first; i <= last; ++i) {
    const Call& call = timeline.calls[i];
    if (call.leave < part.begin || call.enter >= part.end) continue;
    const Stall& stall = timeline.stall_of(i);
    const auto region = std::ranges::lower_bound(folded, i, {}, &FoldedPolls::call);
    const bool is_folded = region != folded.end() && region->call == i;
    polls += is_folded ? static_cast<std::int64_t>(region->count) : 1;
    if (is_folded) working += std::max(call.leave - call.enter - region->inside - stall.queued, Time{});
    if (i == first) continue;
    working += call.enter - timeline.calls[i - 1].leave - stall.gap_queued - stall.gap_idle;
    idle += stall.gap_idle;
  }
  // A program that works between its polls may be far from needing what it polls for.
  const bool only_polls = working < idle_loop_turn * polls || idle > outweighs * working;
  const Interval loop{timeline.calls[first].enter, timeline.calls[last].leave};
  if (!only_polls || outweighs * (standstill.until - loop.end) >= loop.length()) return;
  standstill.polling = timeline.calls[last].site();
  standstill.polling_since = loop.begin;
}

void merge_polls(Timeline& timeline, std::span<const FunctionKind> kinds,
                 std::span<const FoldedPolls> folded) {
  PollMerger(timeline, kinds, folded).merge();
}

}  // namespace mpiwhy
