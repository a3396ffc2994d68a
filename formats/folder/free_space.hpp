#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::formats::folder {

struct FreeSpace {
  std::uint64_t bytes = UINT64_MAX;
  std::uint64_t files = UINT64_MAX;
};

// What this user may still add to a folder, which need not exist yet. It is no limit where that cannot be
// told. This runs inside the application too, whose sandbox may forbid asking for quotas.
FreeSpace free_space_in(std::string folder, bool may_ask_for_quotas = true);

// What this process may still take: of the host's memory, and within its control group under either version.
std::uint64_t free_memory();

}  // namespace mpiwhy::formats::folder
