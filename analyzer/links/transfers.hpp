#pragma once

// The evidence in one form. A transfer is what a call waited for: its messages, or a collective. It has
// flows, each of them some bytes on one direction of one link.

#include <functional>

#include "analyzer/links/evidence.hpp"

namespace mpiwhy::links {

// Up to here a message's time is its latency.
inline constexpr std::uint64_t latency_bound_bytes = 1024;
// No host of the last fifteen years passes such a message through its memory more slowly.
inline constexpr double slowest_local_latency = 5e-6;
// From here on neither latency nor a shaper's burst hides the link's rate.
inline constexpr double steady_bytes = 256 << 10;

struct Transfer {
  std::span<const Flight> flights;
  std::span<const Participation> members;
  std::vector<Member> shares;  // of those members
  Time from{}, to{};           // after all that it needed had begun
  double weight = 1;           // the part of that which lies in a slice
  bool disturbed = false;
  bool firm = true;  // its bytes are known, whatever the algorithm
  std::uint64_t block = 0;
  std::uint32_t parts = 2;

  double exposed() const { return seconds(to - from); }
  // Latencies: one for each doubling of the parts.
  double least_steps() const { return std::bit_width(parts - 1); }
};

struct Flow {
  std::uint32_t link = 0;  // twice the part, plus 1 if it leads in
  std::uint32_t transfer = 0;
  Time start{}, end{};
  double bytes = 0;
  bool shows_rate = false;  // it is large, and its end is when the data came
  double load = 0;          // all the bytes on the link meanwhile

  std::uint32_t part() const { return link / 2; }
};

// A flight's end is its arrival only if the receiver waited through enough of it.
bool was_awaited(const Flight& flight);

// Sorts the evidence, and refers to it.
std::vector<Transfer> transfers_in(const Job& job, const Parts& parts, Evidence& evidence);

// By transfer. Each flow's bytes are taken to be spread evenly over its time. With `one_link`, all that
// leaves a part shares link 0.
std::vector<Flow> flows_of(const Job& job, const Parts& parts, const Evidence& evidence,
                           std::span<const Transfer> transfers, bool one_link = false);

struct ShownRate {
  double rate = 0, with_latency = 0;  // bytes per second; 0 if nothing shows it
  double bytes = 0;                   // of the stretch that showed it
  bool firm = false;
};

// By part: what its link is seen to carry, in its quicker direction. The link can do at least that, and just
// that if it ever held a call up.
std::vector<ShownRate> rates_shown(std::span<const Flow> flows, std::span<const Transfer> transfers,
                                   std::size_t parts, double latency);

// Only from transfers that can show it. `rate` is 0 if unknown.
void fit_latency(const Job& job, const Parts& parts, std::span<const Transfer> transfers,
                 std::span<const Flow> flows, double rate, LinkFit& fit);

}  // namespace mpiwhy::links
