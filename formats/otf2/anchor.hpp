#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace mpiwhy::formats::otf2 {

// Whether `path` is meant as a trace, sound or not: a folder, or an OTF2 anchor file by name or content.
bool is_trace(const std::filesystem::path& path);

// The anchor file that `path` is or holds. Throws InputError if there is none.
std::filesystem::path find_anchor(const std::filesystem::path& path);

// The library believes an anchor's counts and sizes, and spends gigabytes and half a minute on wrong ones.
void require_sound_anchor(const std::filesystem::path& anchor);

// The job whose journals the archive was made from, if it tells.
std::optional<std::string> job_of(const std::filesystem::path& anchor);

}  // namespace mpiwhy::formats::otf2
