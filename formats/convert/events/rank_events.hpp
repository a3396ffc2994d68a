#pragma once

#include <span>
#include <string>

#include "formats/base/input_error.hpp"
#include "formats/convert/summary.hpp"

namespace mpiwhy::formats::convert {

// Writes the event files of one rank's threads into STAGE/traces. It needs nothing from other ranks.
RankSummary convert_rank(const std::string& trace, std::uint32_t rank, const std::string& stage);

InputError mixed_jobs(const std::string& file, const std::string& other);

// All that the header of a rank's first journal tells.
RankSummary begin_summary(const journal::Header& header);

// `headers` are those of all the rank's threads, the first thread's first. `calls` is the timeline's count.
void add_properties(RankSummary& summary, const journal::Properties& recorded,
                    std::span<const journal::Header* const> headers, std::uint64_t calls,
                    Ticks sampling_cost);

}  // namespace mpiwhy::formats::convert
