#pragma once

// Which journals a folder has.

#include <vector>

#include "formats/folder/layout.hpp"

namespace mpiwhy::formats::folder {

// Those that have a first journal, ascending.
std::vector<std::uint32_t> recorded_ranks(const std::string& trace);

// Changes whenever a journal is added, replaced or written to, and with each sign of life.
std::string fingerprint_of_journals(const std::string& trace);

// "rank 3" or "ranks 0, 4-7"; long lists are cut short.
std::string describe_ranks(const std::vector<std::uint32_t>& ranks);

// Whether the folder has journals that its archive, if it has one, was not made from.
bool holds_journals(const std::string& trace);

}  // namespace mpiwhy::formats::folder
