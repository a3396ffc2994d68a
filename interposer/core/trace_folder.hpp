#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::interposer {

// Takes `wanted` for this job or, if it holds another job's trace, the first free one of wanted-2,
// wanted-3... All ranks of a job arrive at the same folder without talking. Empty, with errno set, if none
// can be made.
std::string claim_folder(const std::string& wanted, std::uint64_t job);

}  // namespace mpiwhy::interposer
