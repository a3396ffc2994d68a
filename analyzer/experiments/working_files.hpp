#pragma once

// The files of the folder that a job works in, and how a private copy of them is laid out.
//
// A job may write through a link, so a link that leads out of the folder is followed, and its target copied.
// A job may read ../mesh, so the copy has parent folders too, with links to their other entries.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace mpiwhy::experiments {

inline constexpr std::uint64_t most_copied_bytes = 10'000'000'000, most_copied_files = 100'000;
// A folder with a file of this name holds only such copies.
inline constexpr const char* copies_mark = ".mpiwhy-copies";

struct Stamp {
  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;
  bool operator==(const Stamp&) const = default;
};
// All 0 if there is no such file.
Stamp stamp_of(const std::filesystem::path& file);

struct WorkingFiles {
  struct Entry {
    std::filesystem::file_type type{};  // regular, directory or symlink
    std::filesystem::path place;        // in the copy
    std::filesystem::path source;       // or what a link says
    Stamp stamp;
    // An empty file, or this process's output, is more likely a log that is being written.
    bool may_be_input = false;
  };

  std::filesystem::path folder, place;  // the working folder, and where the copy has it
  std::vector<Entry> entries;           // each folder before its contents; cut short past the limit
  std::uint64_t bytes = 0, count = 0;   // without the parent folders' links
};

// Of the current folder. Those of the `named` files that lie in a parent folder are copied too.
WorkingFiles list_working_files(std::span<const std::filesystem::path> named);

// The files and folders that exist and that the words name, also after a '=' or inside a shell's script.
std::vector<std::filesystem::path> paths_named_in(std::span<const std::string> words);

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

// Whether a job is likely to write there, if it is given that path. Programs are not.
bool may_be_output(const std::filesystem::path& path);

}  // namespace mpiwhy::experiments
