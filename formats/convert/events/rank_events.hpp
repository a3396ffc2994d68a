#pragma once

#include <span>
#include <string>

#include "formats/base/input_error.hpp"
#include "formats/convert/summary.hpp"

namespace mpiwhy::formats::convert {

class Profile;

// Writes the event files of one rank's threads into STAGE/traces. Of other ranks it needs to know only
// whether one is thinned, as all must then number their messages alike.
RankSummary convert_rank(const std::string& trace, std::uint32_t rank, const std::string& stage,
                         bool is_any_thinned = false);

InputError mixed_jobs(const std::string& file, const std::string& other);

// All that the header of a rank's first journal tells.
RankSummary begin_summary(const journal::Header& header);

// `headers` are those of all the rank's threads, the first thread's first. `calls` is the timeline's count.
void add_properties(RankSummary& summary, const journal::Properties& recorded,
                    std::span<const journal::Header* const> headers, std::uint64_t calls,
                    const Profile* samples);

}  // namespace mpiwhy::formats::convert
