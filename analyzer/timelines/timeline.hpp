#pragma once

// One rank's run as compact arrays. All analysis works on these, never on the file format.

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "analyzer/model/files.hpp"
#include "analyzer/model/traffic.hpp"
#include "analyzer/model/windows.hpp"
#include "analyzer/timelines/devices.hpp"
#include "analyzer/timelines/recorder_cost.hpp"
#include "analyzer/timelines/site_table.hpp"
#include "formats/otf2/events.hpp"

namespace mpiwhy {

using formats::otf2::Definitions;
using formats::otf2::Pattern;
using formats::otf2::Scope;

inline bool is_asleep(formats::archive::Doing doing) {
  using enum formats::archive::Doing;
  return doing == asleep || doing == asleep_on_file || doing == awaiting_child;
}

inline bool sleeps_for_a_thread(const Job& job, const formats::otf2::CodeSample& sample) {
  return is_asleep(sample.doing) && job.paths.place_of(sample.path).caller == "futex" &&
         !job.charges[sample.path].in_gpu_runtime;
}

using CallIndex = std::uint32_t;  // in Timeline::calls
inline constexpr CallIndex no_call = UINT32_MAX;

// A call waits from `enter` to `ready`, when its last dependency was met, and then transfers until `leave`.
struct Call {
  Time enter{};
  Time ready{};
  Time leave{};
  std::uint32_t path = 0;
  std::uint16_t function = 0;
  bool network : 1 = false;      // moves data to or from another host
  bool file : 1 = false;         // MPI-IO
  bool bulk : 1 = false;         // moves at least bulk_bytes at once
  bool unexplained : 1 = false;  // may have waited for something that the trace does not show
  bool stalled : 1 = false;      // has a Stall
  bool has_effect : 1 = false;   // starts or completes an operation
  bool completes : 1 = false;    // a receive, a request or a collective
  bool blocks : 1 = false;       // completes one, or is a blocking send
  bool collective : 1 = false;   // a blocking one
  bool ends_started_collective : 1 = false;
  bool unprogressed : 1 = false;  // its transfer stood still until a partner came back into MPI
  bool cut : 1 = false;           // see Graph::Cut
  bool end_mark : 1 = false;      // no call: the instant at which the thread entered MPI_Finalize, or ended

  Site site() const { return {function, path}; }
  Time transfer() const { return leave - ready; }
};
static_assert(sizeof(Call) == 32);

// One side of a point-to-point message.
struct MessageEnd {
  CallIndex begin = no_call;
  CallIndex end = no_call;  // no_call if it never completed
  Rank peer = no_rank;
  std::uint32_t tag = 0;
  std::uint64_t bytes : 42 = 0;
  std::uint64_t communicator : 22 = 0;
};
static_assert(sizeof(MessageEnd) == 24);
inline constexpr std::uint64_t largest_message = (1ULL << 42U) - 1;

inline constexpr std::uint64_t no_number = UINT64_MAX;

// One rank's part in a collective.
struct CollectivePart {
  CallIndex begin = no_call;
  CallIndex end = no_call;
  std::uint32_t communicator = 0;
  Rank root = no_rank;
  std::uint64_t received = 0;
  std::uint64_t sent : 48 = 0;
  Pattern pattern{};
  Scope scope{};
};
static_assert(sizeof(CollectivePart) == 32);

// Time off the CPU or not recorded, in the gap before a call and in the call. Most calls have none.
struct Stall {
  CallIndex call = 0;
  float further_weight = 0;  // of the calls that are folded or merged into it; see RecorderCost
  Time gap_queued{};
  Time gap_asleep{};    // while no other thread of the process computed
  Time gap_idle{};      // asleep, whatever the other threads did
  Time gap_for_gpu{};   // the part of that which waited for a GPU, and so is not in `gap_asleep`
  Time gap_recorder{};  // held up by the recorder, which waited for its storage
  Time gap_paused{};    // not recorded, so none of the above
  Time queued{};        // anywhere in the call
  Time one_wait{};      // the mean wait for a CPU at that time
  Time contention{};    // the part of the call's transfer that is charged to waiting for a CPU
  bool gap_io = false;

  void scale_gap(double factor) {
    for (Time* time : {&gap_queued, &gap_asleep, &gap_idle, &gap_for_gpu, &gap_recorder, &gap_paused})
      *time = scaled(*time, factor);
  }
  // On the CPU, and recorded.
  Time work_in(Time gap) const {
    return std::max(gap - gap_recorder - gap_queued - gap_asleep - gap_paused, Time{});
  }
};

inline constexpr Stall no_stall;

struct OffCpu {
  Time queued{}, asleep{};
};

// A main thread's time off the CPU between two samples of a long recording, for whatever reason.
struct Absence {
  Interval between;
  Time length{};
  bool in_gap = false;
};

// The gap before `call` is spent waiting until another thread of the rank leaves `after`.
struct Handover {
  CallIndex call = 0;
  CallIndex after = 0;
};

// A call that took long, and a rank whose help it may have needed.
struct SlowTransfer {
  CallIndex call = 0;
  Rank partner = 0;
};
// A quicker one is no loss, even if a partner held it up.
inline constexpr Time slow_transfer = std::chrono::microseconds(200);

// A call whose operation both ranks had begun, and that still waited for the partner to come back into MPI.
struct ProgressWait {
  CallIndex call = 0;
  float share = 0;  // of its wait
};

// Which parts of a call the critical path runs through. It never runs through the wait.
struct CriticalMark {
  bool gap : 1 = false, transfer : 1 = false;
};

// The calls [first, end), the last of which is an end mark.
struct Thread {
  CallIndex first = 0;
  CallIndex end = 0;
  Time start{};  // the main thread's is the end of MPI_Init
};

struct Timeline {
  RankFigures figures;
  std::vector<Thread> threads;  // the main thread first; none if the rank is missing
  std::vector<Call> calls;
  std::vector<MessageEnd> sends, receives;
  std::vector<CollectivePart> collectives;
  std::vector<Stall> stalls;        // by call
  std::vector<Handover> handovers;  // by call
  std::vector<Unfinished> unfinished;
  std::map<std::uint32_t, FileCalls> files;  // by name
  std::vector<Interval> pauses;              // in which the program had switched the recording off; united
  std::vector<formats::otf2::CodeSample> code_samples;  // by time
  std::vector<bool> critical_samples;        // beside those: whether the critical path was on this rank then
  std::vector<CriticalMark> critical_calls;  // beside `calls`; only for a page
  std::vector<SlowTransfer> slow_transfers;  // until they are looked into
  std::vector<ProgressWait> progress_waits;  // by call

  std::vector<Interval> gaps;                     // of a long recording, in any thread
  std::vector<Absence> absences;                  // until the windows are weighed
  std::vector<std::uint64_t> collective_numbers;  // beside `collectives`, until the windows are cut out
  Devices devices;
  RecorderCost recorder_cost;
  bool has_polls = false;

  Rank rank() const { return figures.rank; }

  const Thread& thread_of(CallIndex call) const {
    return *std::ranges::upper_bound(threads, call, {}, &Thread::end);
  }
  Time gap_start(const Thread& thread, CallIndex call) const {
    return call == thread.first ? thread.start : calls[call - 1].leave;
  }
  const Stall& stall_of(CallIndex call) const {
    return calls[call].stalled ? *std::ranges::lower_bound(stalls, call, {}, &Stall::call) : no_stall;
  }
  // Of the main thread.
  OffCpu off_cpu() const {
    OffCpu sums;
    for (const Stall& stall : stalls) {
      if (stall.call >= threads[0].end) break;
      sums.queued += stall.queued + stall.gap_queued;
      sums.asleep += stall.gap_asleep;
    }
    return sums;
  }
  const Handover* handover_to(CallIndex call) const {
    const auto found = std::ranges::lower_bound(handovers, call, {}, &Handover::call);
    return found != handovers.end() && found->call == call ? &*found : nullptr;
  }
  // Where the thread's own work before `call` begins.
  Time work_start(const Thread& thread, CallIndex call) const {
    const Handover* handover = handover_to(call);
    return handover == nullptr ? gap_start(thread, call) : calls[handover->after].leave;
  }

  // See RecorderCost.
  double weight_of(const Call& call, const Stall& stall) const {
    const Windows* windows = recorder_cost.stretched_by;
    return call.end_mark ? 0
                         : (1 + stall.further_weight) * (windows ? windows->weight_of_spread(call.enter) : 1);
  }
  // The recorder's own cost in the gap before a call, and in its transfer.
  Time recorder_before(const Call& call, const Stall& stall, Time gap) const {
    const RecorderCost& cost = recorder_cost;
    if (!cost.is_charged) return {};
    if (!call.stalled && !call.end_mark && !cost.stretched_by) [[likely]]
      return cost.in_work(gap, cost.half_price);
    return cost.in_work(stall.work_in(gap), scaled(cost.half_price, weight_of(call, stall)));
  }
  Time recorder_in(const Call& call, const Stall& stall) const {
    const RecorderCost& cost = recorder_cost;
    if (!cost.is_charged) return {};
    if (!call.stalled && !cost.stretched_by) [[likely]]
      return std::min(cost.in_call, call.transfer());
    return std::min(scaled(cost.in_call, weight_of(call, stall)), call.transfer() - stall.contention);
  }
};

}  // namespace mpiwhy
