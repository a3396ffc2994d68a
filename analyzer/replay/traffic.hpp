#pragma once

// What matching learns about the messages, beside the dependencies.

#include <array>
#include <bit>
#include <vector>

#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

// One cell of the sparse communication matrix.
struct Edge {
  Rank from = 0, to = 0;
  std::uint64_t count = 0, bytes = 0;
};

// Class k holds the sizes from 2^(k-1) to 2^k - 1; class 0 the empty messages.
struct SizeClass {
  std::uint64_t count = 0, bytes = 0;
  std::uint64_t timed = 0;  // matched, with the receiver already waiting
  Time flight{};            // of those, from the send's start to the receive's end
};
using SizeHistogram = std::array<SizeClass, 43>;

struct TrafficTotals {
  SizeHistogram local, network;
  std::uint64_t collectives = 0, network_collectives = 0, unmatched_collectives = 0;
  std::uint64_t collective_link_bytes = 0;  // the least that each host's link carried for them

  SizeClass& class_of(std::uint64_t bytes, bool crosses_hosts) {
    return (crosses_hosts ? network : local)[std::bit_width(bytes)];
  }
  TrafficTotals& operator+=(const TrafficTotals& other);
};

// `bytes` were on their way over `link` within [start, end].
struct Flight {
  std::uint32_t link = 0;
  Time start{}, end{};
  std::uint64_t bytes = 0;
  auto operator<=>(const Flight&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

// Keeps the fits quick on any trace: takes all flights of a few evenly spread slices of time.
class FlightSampler {
 public:
  FlightSampler(Block& block, std::uint64_t own_flights);
  bool takes(Time start) const { return kept_ >= period_ || (start - origin_) % period_ < kept_; }

 private:
  Time origin_{}, period_{}, kept_{};
};

// What else may have stretched a call's transfer; only for calls near a wait for a CPU.
struct Interference {
  CallIndex call = 0;
  Time partners_queued{};
  std::uint64_t bytes = 0;
  bool whole_link = false;  // `bytes` are those of all the host's ranks
};

struct MatchedMessage {
  Rank from = 0, to = 0;
  CallIndex send_begin = no_call, send_end = no_call, receive_begin = no_call, receive_end = no_call;
  std::uint64_t bytes = 0;
};

struct MatchedCollective {
  struct Member {
    Rank rank;
    CallIndex begin, end;
  };
  Pattern pattern{};
  Rank root = no_rank;
  std::uint64_t block_bytes = 0;
  std::vector<Member> members;
};

struct Traffic {
  TrafficTotals totals;
  std::vector<Edge> edges;
  std::vector<Flight> local_flights, network_flights, collective_flights;
  std::vector<std::vector<Interference>> interference;  // by timeline

  bool keeps_matches = false;  // for a prediction, on a sole worker
  std::vector<MatchedMessage> messages;
  std::vector<MatchedCollective> collectives;
};

// The least that crosses the link of a host with `here` of a collective's `members`, in its busier direction.
std::uint64_t bytes_over_link(Pattern pattern, std::uint64_t block_bytes, std::uint64_t members,
                              std::uint64_t here, bool root_here);

}  // namespace mpiwhy
