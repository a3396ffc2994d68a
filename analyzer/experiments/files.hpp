#pragma once

// An experiment's folder may be any, even the one that the job works in. So a file there is written only if
// it is new, or known to be ours.

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace mpiwhy::experiments {

// Also by a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

// Its start, if it is large. Empty unless it is a plain file.
std::string contents_of(const std::filesystem::path& file);

// These throw InputError if the file cannot be written.
void overwrite(const std::filesystem::path& file, const std::string& text);
// Makes an empty run.log or, if that is taken, run.2.log and so on.
std::filesystem::path create_new(const std::filesystem::path& wanted);

using FileLock = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
// Null if another process holds it. Some file systems have no locks, and then none does.
FileLock try_to_lock(const std::filesystem::path& file);

// Is written again and again, and moves to a new name if anyone else has written to it.
class ResultFile {
 public:
  explicit ResultFile(std::filesystem::path wanted) : wanted_(std::move(wanted)) {}

  void write(const std::string& text);

 private:
  std::filesystem::path wanted_, path_;
  std::optional<std::string> written_;
};

}  // namespace mpiwhy::experiments
