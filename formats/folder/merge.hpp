#pragma once

// Who builds the archive, and what becomes of the journals. At a normal end each rank converts its own into
// the stage, and the lowest rank that has one merges. After a kill, `recover` does both.

#include "formats/folder/journals.hpp"

namespace mpiwhy::formats::folder {

// Ask before the rank's summary is there: from then on, the journals may go.
bool leads_the_merge(const std::string& trace, std::uint32_t rank);

void make_stage(const std::string& trace);
// Tells the leading rank not to wait for this one's summary.
void report_failure(const std::string& trace, std::uint32_t rank, const std::string& cause);
// Throws if the rank has failed, or shows no progress.
void await_summary(const std::string& trace, std::uint32_t rank);

// The right to build the archive. Where the file system has locks, one process has it at a time.
class Merge {
 public:
  explicit Merge(std::string trace);
  Merge(const Merge&) = delete;
  Merge& operator=(const Merge&) = delete;
  ~Merge();

  // Drops what an interrupted conversion left. Only when no rank is converting.
  void start_afresh() const;
  // Moves the stage's archive into place. Unless it is `whole`, more journals or a newer release could make a
  // better one, and the journals are kept.
  void publish(const JournalList& merged, bool whole) const;

 private:
  std::string trace_;
  int lock_;
};

// After a merge that failed. The journals are kept.
void abandon_merge(const std::string& trace);
// Of a merge that was killed after its archive was whole.
void remove_spent_journals(const std::string& trace);

}  // namespace mpiwhy::formats::folder
