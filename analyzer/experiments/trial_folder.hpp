#pragma once

// Each run works in a new copy of the user's folder. All are made from one snapshot, so they start from the
// same files whatever happens to the folder meanwhile. Nothing here writes to the user's files.

#include <functional>
#include <optional>

#include "analyzer/experiments/files.hpp"
#include "analyzer/experiments/relocation.hpp"
#include "analyzer/experiments/working_files.hpp"

namespace mpiwhy::experiments {

// Why the files cannot be copied into `output` at a sane cost; empty if they can.
std::optional<std::string> obstacle_to_copying(const WorkingFiles& files,
                                               const std::filesystem::path& output);

class TrialFolder {
 public:
  // The copies lie in `output`, which all hosts share. Copying ends early once `is_interrupted`.
  TrialFolder(WorkingFiles files, const std::filesystem::path& output, std::function<bool()> is_interrupted);
  TrialFolder(const TrialFolder&) = delete;
  TrialFolder& operator=(const TrialFolder&) = delete;
  ~TrialFolder();

  // Throws away what the last run left.
  void renew();
  std::filesystem::path path() const { return root_ / "run" / files_.place; }
  const Relocation& relocation() const { return relocation_; }

  // A job may know the user's folder by a way that no relocation sees. This keeps the snapshot of each file
  // that has changed since, and returns a warning if there were any.
  std::optional<std::string> rescue_changed_files();

 private:
  std::filesystem::path claim_root();
  std::filesystem::path snapshot_of(const WorkingFiles::Entry& file) const;

  WorkingFiles files_;
  std::filesystem::path output_;
  std::function<bool()> is_interrupted_;
  FileLock lock_{nullptr, nullptr};
  std::filesystem::path root_;
  Relocation relocation_;
  bool has_snapshot_ = false;
};

}  // namespace mpiwhy::experiments
