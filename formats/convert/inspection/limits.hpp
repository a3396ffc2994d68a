#pragma once

// What limits a thread at each sample, from the addresses that its instructions use.
//
// An operand's addresses over many samples give the data that it ranges over. Two samples a moment apart give
// how fast it moves through that data, and whether in order. Both are compared with the host's own caches and
// memory. Whatever falls between two verdicts is left unknown.

#include "formats/base/inspection.hpp"
#include "formats/convert/inspection/function.hpp"

namespace mpiwhy::formats::convert {

struct MemorySystem {
  double core_cache_bytes = 0, cache_bytes = 0;
  double bytes_per_second = 0;  // that one thread could read
};

struct Observation {
  std::int64_t ns = 0;
  std::uint32_t thread = 0;
  std::uint32_t function = 0;  // 0 if the code is unknown
  std::uint32_t context = 0;   // the function together with its callers; a burst's has none
  bool in_burst = false;
  bool is_decoded = false;
  std::vector<Access> accesses;
  Function::Index instruction = 0;
  bool is_in_loop = true;
};

struct CountedBurst {
  std::uint32_t thread = 0;
  journal::HardwareCounts counts{};
};

// One for each observation, without its waste. They are in the order of time within each thread.
std::vector<Inspection> find_limits(std::span<const Observation> observations,
                                    std::span<const CountedBurst> counted, const MemorySystem& memory);

}  // namespace mpiwhy::formats::convert
