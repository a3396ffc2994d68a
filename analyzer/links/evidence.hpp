#pragma once

// The transfers that the links are fitted from: all that overlap a few slices of time.

#include "analyzer/links/crossings.hpp"
#include "analyzer/model/fabric.hpp"

namespace mpiwhy::links {

// No MPI takes in a larger block before its receiver has asked for it, though a socket may.
inline constexpr std::uint64_t largest_eager_block = 64 << 10;

// A message was on its way within [start, end]. Those times are by two clocks, so they may be in any order.
struct Flight {
  Rank receiver = 0;
  std::uint32_t call = 0;  // that completed it
  Time start{};
  Rank sender = 0;
  Time end{};
  Time entered{}, ready{};  // that call's
  std::uint64_t bytes = 0;
  bool disturbed = false;                           // by a wait for a CPU
  auto operator<=>(const Flight&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// A member's part in a collective.
struct Participation {
  std::array<std::uint32_t, 3> collective{};  // tells one from another
  Member member;
  Pattern pattern{};
  std::uint16_t function = 0;
  Time start{};
  Time entered{}, end{}, queued{};  // of the call that completed it
};

struct Slice {
  Time from = Time::min(), to = Time::max();
};

struct Evidence {
  std::vector<Slice> slices = std::vector<Slice>(1);  // in order
  std::vector<Flight> flights;
  std::vector<Participation> participations;

  // The first that overlaps the time, or null.
  const Slice* slice_at(Time start, Time end) const {
    const auto found = std::ranges::lower_bound(slices, std::min(start, end), {}, &Slice::to);
    return found != slices.end() && found->from <= std::max(start, end) ? &*found : nullptr;
  }
};

// Whether a wait for a CPU of `queued` is more than the tenth by which flights vary anyway.
inline bool disturbs(Time queued, Time flight) { return 10 * queued > flight; }

// Fills both links' fits and the fabric, whose hosts already have their bytes.
void fit(const Job& job, Evidence local, Evidence network, LinkFits& fits, Fabric& fabric);

}  // namespace mpiwhy::links
