#pragma once

// The sums that the passes add to. Times are whole nanoseconds, so no result depends on the order of adding,
// and so on the number of threads or workers.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/gpus.hpp"
#include "formats/base/inspection.hpp"
#include "formats/base/units.hpp"

namespace mpiwhy {

inline double part_of(Time part, Time whole) {
  return whole > Time{} ? static_cast<double>(part.count()) / static_cast<double>(whole.count()) : 0;
}

inline Time scaled(Time time, double factor) {
  return Time(std::llround(static_cast<double>(time.count()) * factor));
}

template <typename Sums, typename... Fields>
void add_fields(Sums& sums, const Sums& more, Fields Sums::*... fields) {
  ((sums.*fields += more.*fields), ...);
}

// Contiguous blocks of nearly equal size.
struct Blocks {
  std::uint64_t items = 0;
  std::uint64_t parts = 1;

  std::uint32_t first_of(std::uint32_t part) const { return (part * items + parts - 1) / parts; }
  std::uint32_t owner_of(std::uint32_t item) const { return item * parts / items; }
};

struct Site {
  std::uint16_t function = 0;
  std::uint32_t path = 0;
  auto operator<=>(const Site&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// As Scalasca defines them.
struct Waits {
  Time late_sender{}, late_receiver{}, collective{};

  Time total() const { return late_sender + late_receiver + collective; }
  void operator+=(const Waits& more) {
    add_fields(*this, more, &Waits::late_sender, &Waits::late_receiver, &Waits::collective);
  }
};

// Time in calls after their last dependency was met.
struct Transfers {
  Time network{}, local{}, file{};

  Time total() const { return network + local + file; }
  void operator+=(const Transfers& more) {
    add_fields(*this, more, &Transfers::network, &Transfers::local, &Transfers::file);
  }
};

// A bit for each of 64 equal parts of the time between Init and Finalize.
using Slices = std::uint64_t;
inline constexpr int site_slices = 64;
constexpr Slices slices_from(int first, int last) {
  return ~Slices{} >> (site_slices - 1 - last) & ~Slices{} << first;
}

struct SiteFigures {
  Site site;
  std::uint64_t calls = 0, sent = 0, received = 0;
  Time time{};
  Time waited{};
  Waits waits;
  Transfers transfers;
  Time local_bulk{};  // of `transfers.local`
  Time asleep_before{}, work_before{};
  // Parts of the transfers.
  Time unprogressed{};  // in which the data stood still, as the partner was outside MPI
  Time looped{};        // of calls in a loop that does little else
  Time exchanged{};     // of those, in a loop that both sends and receives messages
  Slices slices = 0;    // in which a rank was in such a call, or computed on its way to one
  std::uint64_t in_windows = 0, stood_for = 0;  // calls, in a trace with gaps

  void operator+=(const SiteFigures& more) {
    slices |= more.slices;
    using Self = SiteFigures;
    add_fields(*this, more, &Self::calls, &Self::sent, &Self::received, &Self::time, &Self::waited,
               &Self::waits, &Self::transfers, &Self::local_bulk, &Self::asleep_before, &Self::work_before,
               &Self::unprogressed, &Self::looped, &Self::exchanged, &Self::in_windows, &Self::stood_for);
  }
};

// What was odd in the trace.
struct Quality {
  std::uint64_t unmatched_sends = 0, unmatched_receives = 0;
  std::uint64_t incomplete_requests = 0;  // begun and never completed, or the reverse
  std::uint64_t early_arrivals = 0;       // received before they were sent
  std::uint64_t unbalanced = 0, stray = 0, backwards = 0, unknown = 0;

  void operator+=(const Quality& more) {
    using Self = Quality;
    add_fields(*this, more, &Self::unmatched_sends, &Self::unmatched_receives, &Self::incomplete_requests,
               &Self::early_arrivals, &Self::unbalanced, &Self::stray, &Self::backwards, &Self::unknown);
  }
};

struct Scheduling {
  Time queued{};     // runnable and not running, inside MPI too
  Time throttled{};  // the part of that which the run queue does not account for: a quota, or the hypervisor
  Time thread_cpu{}, process_cpu{};
  Time asleep{};                               // outside MPI
  Time asleep_with_io{}, asleep_without_io{};  // the rest saw a few bytes, which settle nothing
  std::uint64_t io_bytes = 0;                  // around the sleeps
  std::optional<std::uint32_t> usual_cpu;
  Time awaiting_children{};  // while they computed
};

// What the kernel counted for the main thread.
struct KernelCounts {
  bool known = false, knows_io = false;
  std::uint64_t read_bytes = 0, written_bytes = 0;
  // At least this much was outside MPI.
  Time time{};
  std::uint64_t page_faults = 0, io_calls = 0, io_bytes = 0;

  // A system call takes microseconds; fewer than one a millisecond are not what took the time.
  bool has_io_calls_for(Time in_system_calls) const {
    return in_system_calls < std::chrono::milliseconds(io_calls);
  }
};

// What a rank's time outside MPI was, by the samples of its code.
struct Work {
  bool sampled = false;
  std::uint32_t threads = 1;  // at work side by side
  Time all_threads{};         // on a CPU, and not spinning
  // Of the main thread.
  Time in_parallel_regions{};
  Time serial{};                                      // while its team had nothing to do
  Time page_faults{}, system_calls{}, moving_data{};  // in the kernel
  Time converting_text{}, pickling{}, allocating{};
  Time flushing{};                         // again and again; none of the above
  std::array<Time, waste_count> wasted{};  // likewise
  bool sleep_seen = false;
  Time asleep_on_files{};
  Time asleep_flushing{};      // of that
  Time packing{}, matching{};  // inside MPI
  Time arranging_file_data{};  // in its file calls, neither in the kernel nor copying or polling

  Time lost_to(Waste waste) const { return wasted[static_cast<std::size_t>(waste)]; }
};

// What the recorder's fixed loop took on the rank's core; 0 if it was timed too seldom.
struct CoreSpeed {
  double mean_ns = 0;
  double variation = 0;  // its standard deviation, as a share of the mean
  double unseen = 0;     // the share of the time that lies far from any timing
};

// How long a rank has not advanced, at the end of its trace. To advance is to end a call that communicates.
struct Standstill {
  Time since{}, until{};
  Time longest_before{};
  // Where the samples found its main thread most often since then, outside MPI.
  std::optional<std::uint32_t> path;
  bool asleep = false;
  // Where it has done nothing but poll in vain, up to its end.
  std::optional<Site> polling;
  Time polling_since{};
};

// What a rank of an unfinished job did from `finalize_enter`, where its work then stops, to its end.
enum class Stuck : std::uint8_t {
  no,
  awaiting_partner,  // in a job that was still advancing
  in_hang,           // waiting that never ended
  outside_mpi,       // while the job hung
};

struct RankFigures {
  Rank rank = 0;
  bool present = false, initialized = false, finalized = false, sampled = false;

  bool is_plain = false;  // of a long recording: one thread made its calls, and none was a poll
  std::uint64_t events = 0, calls = 0;
  std::uint64_t sent = 0, received = 0;  // point-to-point and collective bytes
  Time start{}, init_enter{}, init_leave{}, finalize_enter{}, end{};

  // Between Init and Finalize. With several threads in MPI, of the one that computed most.
  Time communication{}, file_io{}, compute{};
  Time useful{};    // compute, less the time off the CPU and the recorder's
  Time recorder{};  // in `compute`, `communication` and `file_io`, and in none of the others
  Time counted{};   // in `transfers`: of calls that were only counted, and so an estimate
  Time recorder_in_compute{}, recorder_in_communication{};
  Time waited{};
  Transfers transfers;
  Transfers bulk;         // the part of the transfers that moved large messages
  Transfers unexplained;  // the part that may be waiting
  Time paused{};          // by the program; none of the above
  Time critical{};        // on the critical path
  Waits waits;
  Scheduling scheduling;
  KernelCounts kernel;
  Work work;
  GpuFigures gpu;
  CoreSpeed core_speed;
  Quality quality;
  Standstill standstill;
  Stuck stuck = Stuck::no;

  Time time_stuck(Stuck how) const { return stuck == how ? end - finalize_enter : Time{}; }
  Time init_time() const { return init_leave - init_enter; }
};

inline std::uint64_t scaled(std::uint64_t count, double factor) {
  return std::llround(static_cast<double>(count) * factor);
}

// Those that come from the scheduler's samples.
inline void scale_counters(RankFigures& rank, double factor) {
  Scheduling& scheduling = rank.scheduling;
  KernelCounts& kernel = rank.kernel;
  for (Time* time : {&scheduling.queued, &scheduling.throttled, &scheduling.thread_cpu,
                     &scheduling.process_cpu, &scheduling.asleep_with_io, &scheduling.asleep_without_io,
                     &scheduling.awaiting_children, &kernel.time})
    *time = scaled(*time, factor);
  for (std::uint64_t* count : {&scheduling.io_bytes, &kernel.read_bytes, &kernel.written_bytes,
                               &kernel.page_faults, &kernel.io_calls, &kernel.io_bytes})
    *count = scaled(*count, factor);
}

// Time on the critical path that `rank` spent outside MPI on its way to `site`.
struct CriticalWork {
  Rank rank = 0;
  Site site;
  bool before_end = false;  // on its way to MPI_Finalize; `site` means nothing
  Time time{};
};

// A call that never returned.
struct Unfinished {
  Rank rank = 0;
  std::uint32_t call = 0;
  Site site;
  Time since{};
  bool any_source = false;
  std::uint32_t awaited_count = 0;
  std::array<Rank, 8> awaited{};  // the first of them
  // Of a collective: a member that is in another kind, or has named another root.
  Rank disagreeing = no_rank;
  std::uint16_t its_function = 0;

  std::vector<Rank> known_awaited() const {
    std::vector<Rank> ranks(awaited.begin(),
                            awaited.begin() + std::min<std::size_t>(awaited_count, awaited.size()));
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return ranks;
  }
  void await(Rank peer) {
    if (awaited_count < awaited.size()) awaited[awaited_count] = peer;
    ++awaited_count;
  }
};

}  // namespace mpiwhy
