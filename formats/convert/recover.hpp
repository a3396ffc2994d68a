#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace mpiwhy::formats::convert {

struct Recovery {
  bool built = false;  // false if the archive was up to date
  std::uint32_t ranks = 0;
  bool journals_kept = false;  // because ranks are missing or a journal is damaged
  std::vector<std::string> warnings;
};

// Whether the folder has journals that its archive, if it has one, was not made from.
bool holds_journals(const std::filesystem::path& folder);

// Builds FOLDER/traces.otf2 from the journals that a job left. It can be interrupted and run again.
// Throws InputError, also if the job is still running.
Recovery recover(const std::filesystem::path& folder);

}  // namespace mpiwhy::formats::convert
