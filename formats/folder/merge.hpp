#pragma once

// Who builds the archive, and what becomes of the journals. At a normal end each rank converts its own into
// the job's stage, and the lowest rank that has one merges. After a kill, `recover` does both, in a stage of
// its own.

#include <optional>
#include <set>

#include "formats/folder/journals.hpp"

namespace mpiwhy::formats::folder {

// Ask before the rank's summary is there: from then on, the journals may go.
bool leads_the_merge(const std::string& trace, std::uint32_t rank);

// Where the file system has locks, it spares two mergers doing the same work at once.
class MergeLock {
 public:
  explicit MergeLock(const std::string& trace);
  MergeLock(const MergeLock&) = delete;
  MergeLock& operator=(const MergeLock&) = delete;
  ~MergeLock() { release(); }

  void release();

 private:
  int descriptor_;
};

// Where an archive is built.
class Stage {
 public:
  static Stage of_job(const std::string& trace, std::uint64_t job);
  static Stage of_recovery(const std::string& trace);
  // For an archive in `destination`, which has none, from journals that are elsewhere and are left alone.
  static Stage of_copy(const std::string& destination);

  const std::string& folder() const { return folder_; }
  std::string summary_file(std::uint32_t rank) const;
  void make() const;

  // Tells the leading rank not to wait for this one's summary.
  void report_failure(std::uint32_t rank, const std::string& cause) const;
  // Throws if the rank has failed, or shows no progress.
  void await_summary(std::uint32_t rank);

  // All three move the archive into place. An archive that is there must be of the same job.
  void publish_and_remove_journals(MergeLock& lock) const;
  // For when more journals or a newer release could make a better one.
  void publish_and_keep_journals(const std::string& their_fingerprint) const;
  void publish_copy() const;
  // After a failure. The journals are kept.
  void abandon() const { close(""); }

 private:
  Stage(std::string trace, std::string folder) : trace_(std::move(trace)), folder_(std::move(folder)) {}
  void move_archive() const;
  void close(const std::string& outcome) const;

  std::string trace_;
  std::string folder_;
  std::set<std::string> names_seen_;
};

// Of a merge that was killed after its archive was whole.
void remove_spent_journals(const std::string& trace);

}  // namespace mpiwhy::formats::folder
