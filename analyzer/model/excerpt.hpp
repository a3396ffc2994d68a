#pragma once

// What a page holds of the timeline: all of it in slices, and some stretches call by call. Its size has a
// bound, whatever the trace's.

#include <vector>

#include "analyzer/model/rank_state.hpp"
#include "analyzer/model/windows.hpp"

namespace mpiwhy {

// What to look for in the timeline, to show a finding.
struct Focus {
  Cause cause{};
  Interval when;
  std::vector<Rank> ranks;           // sorted; empty for all
  std::vector<std::uint32_t> paths;  // sorted: of the calls and samples at its first place
};

struct Excerpt {
  // A call costs 2 and each end of a message 1. That makes about 2 MB of a page.
  static constexpr std::uint64_t budget = 100'000;
  static constexpr std::size_t most_threads = 8;  // of a rank

  struct Row {
    std::vector<Rank> ranks;  // sorted
    Rank typical = 0;
  };

  struct LongestCall {
    Time length{};
    Site site;
    auto operator<=>(const LongestCall&) const =
        default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
  };

  // Summed over the main threads of a row's ranks.
  struct Cell {
    StateTimes times{};
    Time critical{};
    LongestCall longest;
  };

  // A call, and the gap before it. The times are true ones, also where the run is scaled up from windows.
  struct HeldCall {
    Time enter{}, ready{}, leave{};
    Site site;
    Cause moving{};  // what its time after `ready` counts as
    bool is_end = false;
    bool may_have_waited = false;  // for something that the trace does not show
    bool is_poll = false;          // and so may stand for a run of them, with the call that ends it
    bool gap_is_critical = false, is_critical = false;
    Rank awaited = no_rank;                                // whose coming ended its wait
    float gap_queued = 0, gap_asleep = 0, gap_paused = 0;  // shares of the gap
    float queued = 0;                                      // and of the time after `ready`
  };

  // One thread's consecutive calls.
  struct Piece {
    Rank rank = 0;
    std::uint32_t thread = 0;
    std::uint32_t first_call = 0, count = 0;  // the first is its number in the rank
    Interval when;                            // in which the piece tells all that the thread did
    Time first_gap{};                         // where that begins
  };

  // A call's part in a message or a collective. Either number of a call may be UINT32_MAX.
  struct Operation {
    enum class Kind : std::uint8_t { send, receive, collective } kind{};
    Rank rank = 0, peer = no_rank;  // a collective's peer is its root
    std::uint32_t begin = 0, end = 0;
    std::uint32_t communicator = 0, tag = 0, number = 0;  // the same at both ends of a message
    std::uint64_t sent = 0, received = 0;
  };

  // The samples of one stack in a gap.
  struct Sampled {
    std::uint32_t held_call = 0;  // counted within its rank
    Rank rank = 0;
    std::uint32_t path = 0, caller = 0;
    float share = 0;
    bool is_of_like_gaps = false;  // none fell into this one
  };

  struct GpuLoad {
    Rank rank = 0;
    Interval when;
    int percent = 0;
  };

  struct Stretch {
    Interval when;
    Rank rank = no_rank;  // with `thread` and `moment`: the call or gap to look at
    std::uint32_t thread = 0;
    Time moment{};
  };

  std::vector<Row> rows;
  std::size_t columns = 0;
  Time column_width{};
  std::vector<Cell> cells;           // row by row
  std::vector<std::uint64_t> costs;  // by column: to hold the rows' typical ranks there
  std::vector<Interval> windows;     // all that was recorded, if the trace has gaps

  Stretch typical;
  std::vector<Stretch> worst;  // beside the foci; without a rank if nothing shows one

  // All by rank.
  std::vector<Piece> pieces;
  std::vector<HeldCall> calls;  // of the pieces, in their order
  std::vector<Operation> operations;
  std::vector<Sampled> samples;
  std::vector<GpuLoad> gpu_loads;
  bool lacks_operations = false, lacks_threads = false;
};

}  // namespace mpiwhy
