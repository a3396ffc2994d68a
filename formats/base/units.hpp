#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>

namespace mpiwhy {

// Since the trace's start. Ticks and communicator ranks never leave the reader.
using Time = std::chrono::nanoseconds;
using Rank = std::uint32_t;  // in MPI_COMM_WORLD
inline constexpr Rank no_rank = UINT32_MAX;

constexpr double seconds(Time time) { return static_cast<double>(time.count()) / 1e9; }
inline Time from_seconds(double value) { return Time(std::llround(value * 1e9)); }

}  // namespace mpiwhy
