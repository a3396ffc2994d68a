#pragma once

// The variables that steer a recording. `mpiwhy record` sets them, and the library reads them.

#include <cstdint>
#include <optional>
#include <string_view>

namespace mpiwhy::formats::journal {

inline constexpr const char* output_variable = "MPIWHY_OUTPUT";
inline constexpr const char* max_size_variable = "MPIWHY_MAX_SIZE";
inline constexpr const char* fold_polls_variable = "MPIWHY_FOLD_POLLS";
inline constexpr const char* clock_variable = "MPIWHY_CLOCK";
inline constexpr const char* journal_variable = "MPIWHY_JOURNAL";
inline constexpr const char* quiet_variable = "MPIWHY_QUIET";

inline constexpr std::uint64_t default_max_size = std::uint64_t{1} << 30;

// Bytes from "500M", "1.5 GB" or "64KiB"; every unit is a power of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace mpiwhy::formats::journal
