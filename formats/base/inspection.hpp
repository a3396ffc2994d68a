#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace mpiwhy {

// Archives hold the numbers of both, so new ones go at the end.
enum class Limit : std::uint8_t { unknown, core, memory_bandwidth, memory_latency };
inline constexpr unsigned limit_count = 4;

// Work that another build, library or setting would not do.
enum class Waste : std::uint8_t {
  none,
  unoptimized,
  coverage,
  profiling,
  sanitizer,
  subnormals,
  reference_matrices,  // products and solves of whole matrices, in a reference BLAS
  reference_other,     // the rest of a reference BLAS or LAPACK
};
inline constexpr unsigned waste_count = 8;

constexpr bool is_of_build(Waste waste) { return waste >= Waste::unoptimized && waste <= Waste::sanitizer; }

// What the machine code and the registers show of a sample.
struct Inspection {
  Limit limit{};
  Waste waste{};
  // Both are rounded, and 0 where they are not known or the data fits the caches.
  std::uint32_t working_set_mb = 0;
  std::uint32_t traffic_mb_per_s = 0;  // of a loop that streams through it

  // As archives have it. What a later release knows is unknown here.
  using Numbers = std::array<std::uint64_t, 4>;
  Numbers numbers() const {
    return {static_cast<std::uint64_t>(limit), static_cast<std::uint64_t>(waste), working_set_mb,
            traffic_mb_per_s};
  }
  static Inspection of(const Numbers& numbers) {
    return {static_cast<Limit>(numbers[0] < limit_count ? numbers[0] : 0),
            static_cast<Waste>(numbers[1] < waste_count ? numbers[1] : 0),
            static_cast<std::uint32_t>(numbers[2]), static_cast<std::uint32_t>(numbers[3])};
  }
  auto operator<=>(const Inspection&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

}  // namespace mpiwhy
