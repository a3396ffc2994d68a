#pragma once

// The sums that the passes add to. Times are whole nanoseconds, so no result depends on the order of adding,
// and so on the number of threads or workers.

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "formats/otf2/definitions.hpp"

namespace mpiwhy {

inline double part_of(Time part, Time whole) {
  return whole > Time{} ? static_cast<double>(part.count()) / static_cast<double>(whole.count()) : 0;
}

struct Site {
  std::uint16_t function = 0;
  std::uint32_t place = 0;
  auto operator<=>(const Site&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// As Scalasca defines them.
struct Waits {
  Time late_sender{}, late_receiver{}, collective{};

  Time total() const { return late_sender + late_receiver + collective; }
  Waits& operator+=(const Waits& other);
};

// Time in calls after their last dependency was met.
struct Transfers {
  Time network{}, local{}, file{};

  Transfers& operator+=(const Transfers& other);
};

struct SiteFigures {
  Site site;
  std::uint64_t calls = 0, sent = 0, received = 0;
  Time time{};
  Time waited{};
  Waits waits;
  Transfers transfers;
  Time asleep_before{};

  SiteFigures& operator+=(const SiteFigures& other);
};

class SiteTable {
 public:
  SiteTable() = default;
  SiteTable(const SiteTable&) = delete;
  SiteTable& operator=(const SiteTable&) = delete;

  SiteFigures& operator[](Site site) {
    SiteFigures*& recent = recent_[(site.place * 7 + site.function) % recent_.size()];
    if (recent == nullptr || recent->site != site) recent = &look_up(site);
    return *recent;
  }
  auto begin() const { return sites_.begin(); }
  auto end() const { return sites_.end(); }

 private:
  SiteFigures& look_up(Site site);

  std::unordered_map<std::uint64_t, SiteFigures> sites_;
  std::array<SiteFigures*, 256> recent_{};  // every pass asks once per call
};

// What was odd in the trace.
struct Quality {
  std::uint64_t unmatched_sends = 0, unmatched_receives = 0;
  std::uint64_t incomplete_requests = 0;  // begun and never completed, or the reverse
  std::uint64_t early_arrivals = 0;       // received before they were sent
  std::uint64_t unbalanced = 0, stray = 0, backwards = 0;

  Quality& operator+=(const Quality& other);
};

struct Scheduling {
  Time queued{};     // runnable and not running, inside MPI too
  Time throttled{};  // the part of that which the run queue does not account for: a quota, or the hypervisor
  Time thread_cpu{}, process_cpu{};
  Time asleep{};                               // outside MPI
  Time asleep_with_io{}, asleep_without_io{};  // the rest saw a few bytes, which settle nothing
  std::uint64_t io_bytes = 0;                  // around the sleeps
  std::uint32_t usual_cpu = 0;
  std::uint32_t cpus_used = 0;
};

struct RankFigures {
  Rank rank = 0;
  bool present = false, initialized = false, finalized = false, sampled = false;
  std::uint32_t threads = 0;
  std::uint64_t events = 0, calls = 0;
  std::uint64_t sent = 0, received = 0;  // point-to-point and collective bytes
  Time start{}, init_enter{}, init_leave{}, finalize_enter{}, end{};

  // Between Init and Finalize. With several threads in MPI, of the one that computed most.
  Time communication{}, file_io{}, compute{};
  Time useful{};  // compute, less the time off the CPU
  Time waited{};
  Transfers transfers;
  Transfers bulk;         // the part of the transfers that moved large messages
  Transfers unexplained;  // the part that may be waiting
  Time paused{};
  Time critical{};  // on the critical path
  Waits waits;
  Scheduling scheduling;
  Quality quality;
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
