#pragma once

// Each run works in a new copy of the user's folder. All are made from one snapshot, so they start from the
// same files whatever happens to the folder meanwhile. Nothing here writes to the user's files.

#include <functional>
#include <optional>
#include <set>

#include "analyzer/experiments/files.hpp"
#include "analyzer/experiments/relocation.hpp"
#include "analyzer/experiments/working_files.hpp"

namespace mpiwhy::experiments {

// Why the files cannot be copied into `output` at a sane cost; empty if they can.
std::optional<std::string> obstacle_to_copying(const WorkingFiles& files,
                                               const std::filesystem::path& output);

// Whether an experiment has kept the earlier contents of a user's file there.
bool holds_rescued_files(const std::filesystem::path& output);

// Where one run works.
struct WorkingCopy {
  std::filesystem::path path;
  Relocation relocation;
};

class TrialFolder {
 public:
  // The copies lie in `output`, which all hosts share. Copying ends early once `is_interrupted`.
  TrialFolder(WorkingFiles files, const std::filesystem::path& output, std::function<bool()> is_interrupted,
              std::vector<std::string>& warnings);
  TrialFolder(const TrialFolder&) = delete;
  TrialFolder& operator=(const TrialFolder&) = delete;
  ~TrialFolder();

  // Throws away what the last runs left, and makes so many copies.
  std::vector<WorkingCopy> renew(std::size_t count);
  // The text files that name the folder, and in the copy name that.
  const std::vector<std::string>& relocated() const { return relocated_; }

  // A job may know the user's folder by a way that no relocation sees. This keeps the snapshot of each file
  // that has changed since.
  void rescue_changed_files();

 private:
  std::filesystem::path claim_root();
  std::filesystem::path in_part(const std::filesystem::path& part, const std::filesystem::path& place) const;
  void take_snapshot();
  WorkingCopy make_copy(const std::filesystem::path& part);
  // Each is a file of a snapshot, and its name in the user's folder.
  void rescue(const std::vector<std::pair<std::filesystem::path, std::filesystem::path>>& files);
  void rescue_from_leftover(const std::filesystem::path& snapshot);

  WorkingFiles files_;
  std::filesystem::path output_;
  std::function<bool()> is_interrupted_;
  std::vector<std::string>& warnings_;
  FileLock lock_{nullptr, nullptr};
  std::filesystem::path root_;
  std::vector<std::string> relocated_;
  std::set<std::filesystem::path> rescued_;
};

}  // namespace mpiwhy::experiments
