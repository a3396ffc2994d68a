#pragma once

#include <string>

#include "formats/convert/summary.hpp"

namespace mpiwhy::formats::convert {

// Writes the event files of one rank's threads into STAGE/traces. It needs nothing from other ranks.
RankSummary convert_rank(const std::string& trace, std::uint32_t rank, const std::string& stage);

}  // namespace mpiwhy::formats::convert
