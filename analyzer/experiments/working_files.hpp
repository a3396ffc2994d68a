#pragma once

// The files of the folder that a job works in, and how a private copy of them is laid out.
//
// A job may write through a link, so a link that leads out of the folder is followed, and its target copied.
// It may read ../mesh, so the copy has parent folders too, with links to their other entries. What the
// command or a text file names there, such as ../results/out.dat, is copied if it is small.

#include <cstdint>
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
    std::filesystem::path place;        // in full, as the job would reach it without a copy
    std::filesystem::path source;       // or what a link says
    Stamp stamp;
    bool may_be_input = false;  // it is not empty, and no experiment writes it
  };

  std::filesystem::path folder, top;            // the working folder, and the highest parent that a copy has
  std::vector<Entry> entries;                   // cut short past the limit
  std::uint64_t bytes = 0, count = 0;           // without the parent folders' links
  std::vector<std::filesystem::path> uncopied;  // named by the job, which may write there

  std::filesystem::path name_of(const Entry& entry) const { return entry.place.lexically_relative(folder); }
};

// Of the current folder, for a command with these words.
WorkingFiles list_working_files(std::span<const std::string> words);

// The files that exist and that the words name, also after a '=' or inside a shell's script; and those of the
// small folders that they name.
std::vector<std::filesystem::path> files_named_in(std::span<const std::string> words);

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace mpiwhy::experiments
