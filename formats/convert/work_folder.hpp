#pragma once

// The steps that a normal end and a recovery share. Everything is built inside the work folder and then moved
// into place, the anchor last, so a kill at any moment leaves either a whole archive or all the journals.

#include <string>
#include <vector>

#include "formats/convert/definitions.hpp"

namespace mpiwhy::formats::convert {

std::string stage_folder(const std::string& trace);
void make_stage(const std::string& trace);

struct JournalList {
  std::vector<std::uint32_t> ranks;  // ascending
  std::string fingerprint;           // changes when journals are added or replaced
};
JournalList list_journals(const std::string& trace);

// Keeps two processes from building the same archive, where the file system has locks.
class FolderLock {
 public:
  explicit FolderLock(const std::string& trace);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

// Writes the definitions and moves the archive into place.
void publish(Definitions& definitions, const std::string& trace);

// One of these follows. Journals are kept while more of them could make a better archive.
void remove_journals(const std::string& trace);
void keep_journals(const std::string& trace, const std::string& fingerprint_of_archive);
bool archive_is_current(const std::string& trace, const JournalList& journals);

// "rank 3" or "ranks 0, 4-7"; long lists are cut short.
std::string describe_ranks(const std::vector<std::uint32_t>& ranks);

// A rank has a journal open for each of its threads.
void allow_many_open_files();

}  // namespace mpiwhy::formats::convert
