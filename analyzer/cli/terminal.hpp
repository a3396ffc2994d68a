#pragma once

#include <cstddef>
#include <optional>

namespace mpiwhy::cli {

// Empty unless the descriptor is a terminal that understands escape sequences.
std::optional<std::size_t> terminal_columns(int descriptor);

}  // namespace mpiwhy::cli
