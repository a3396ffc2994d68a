#pragma once

// Which journals a folder has, and whether they are still being written.

#include <vector>

#include "formats/folder/layout.hpp"

namespace mpiwhy::formats::folder {

struct JournalList {
  std::vector<std::uint32_t> ranks;  // ascending
  std::string fingerprint;           // changes when journals are added or replaced
};
JournalList list_journals(const std::string& trace);

// "rank 3" or "ranks 0, 4-7"; long lists are cut short.
std::string describe_ranks(const std::vector<std::uint32_t>& ranks);

// Whether the folder has journals that its archive, if it has one, was not made from.
bool holds_journals(const std::string& trace);

// Throws InputError if a rank is still running.
void require_ended(const std::string& trace);

}  // namespace mpiwhy::formats::folder
