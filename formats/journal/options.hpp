#pragma once

// The variables that steer a recording. `mpiwhy record` sets them, and the library reads them.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mpiwhy::formats::journal {

inline constexpr const char* output_variable = "MPIWHY_OUTPUT";
inline constexpr const char* max_size_variable = "MPIWHY_MAX_SIZE";
inline constexpr const char* fold_polls_variable = "MPIWHY_FOLD_POLLS";
inline constexpr const char* every_call_variable = "MPIWHY_EVERY_CALL";
inline constexpr const char* long_variable = "MPIWHY_LONG";
inline constexpr const char* keep_variable = "MPIWHY_KEEP";
inline constexpr const char* clock_variable = "MPIWHY_CLOCK";
inline constexpr const char* journal_variable = "MPIWHY_JOURNAL";
inline constexpr const char* quiet_variable = "MPIWHY_QUIET";
inline constexpr const char* sample_rate_variable = "MPIWHY_SAMPLE_RATE";
inline constexpr const char* sampler_variable = "MPIWHY_SAMPLER";
// Not for users: "NANOSECONDS@HOST", when `mpiwhy record` started the launcher, by that host's wall clock.
inline constexpr const char* launched_variable = "MPIWHY_LAUNCHED";

inline constexpr std::uint64_t default_keep = 16 << 20;
inline constexpr std::uint64_t least_keep = 2 << 20;

// A rank's share of what a whole job may take, which is about what one host can analyze.
constexpr std::uint64_t default_max_size(std::uint64_t ranks) {
  constexpr std::uint64_t of_one_rank = std::uint64_t{1} << 30, of_job = 16 * of_one_rank;
  return std::clamp(of_job / ranks, least_keep, of_one_rank);
}

inline constexpr unsigned default_sample_rate = 100;
inline constexpr unsigned highest_sample_rate = 1000;

// From "250" or "250 Hz"; 0 turns sampling off.
std::optional<unsigned> parse_sample_rate(std::string_view text);

// Whether a program of this name starts the ranks of an MPI job.
bool is_launcher(std::string_view program);

// Bytes from "500M", "1.5 GB" or "64KiB"; every unit is a power of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace mpiwhy::formats::journal
