#pragma once

#include <filesystem>

namespace mpiwhy::formats::otf2 {

// Whether `path` is meant as a trace, sound or not: a folder, or an OTF2 anchor file by name or content.
bool is_trace(const std::filesystem::path& path);

// The anchor file that `path` is or holds. Throws InputError if there is none.
std::filesystem::path find_anchor(const std::filesystem::path& path);

}  // namespace mpiwhy::formats::otf2
