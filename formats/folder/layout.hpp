#pragma once

// A trace folder's states. The recorder, the converter and `recover` change them only through this folder's
// functions, and meet nowhere else: a rank that was not traced would hang any message of ours.
//
//   State      What is there                          Ends when
//   free       no work folder, no archive             a job renames its work folder into place
//   (ownership.hpp) recording  the work folder, with that job's mark  its ranks finalize, or are all dead
//   (journals.hpp) merging    also a stage, and the lock is held     the archive is moved into place
//   (merge.hpp) kept       the work folder has an outcome         `recover` finds more journals, or no
//   archive spent      the work folder is renamed             anyone removes it archived   only the archive
//   never: no job overwrites it
//
// A kill at any moment leaves a whole archive or all the journals. Journals are deleted only by the merge
// that made a whole archive of them.

#include <cstdint>
#include <string>

#include "formats/archive/names.hpp"

namespace mpiwhy::formats::folder {

// A folder, with a ".def" and an ".otf2" file of the same name beside it.
inline std::string archive_in(const std::string& folder) { return folder + '/' + archive::anchor_name; }
inline std::string anchor_in(const std::string& folder) { return archive_in(folder) + ".otf2"; }

inline std::string work_folder(const std::string& trace) { return trace + "/mpiwhy-journal"; }
inline std::string spent_folder(const std::string& trace) { return work_folder(trace) + ".spent"; }
inline std::string stage_folder(const std::string& trace) { return work_folder(trace) + "/stage"; }
inline std::string outcome_file(const std::string& trace) { return work_folder(trace) + "/outcome"; }
inline std::string journal_file(const std::string& trace, std::uint32_t rank, std::uint32_t thread) {
  return work_folder(trace) + '/' + std::to_string(rank) + '.' + std::to_string(thread) + ".journal";
}
inline std::string summary_file(const std::string& trace, std::uint32_t rank) {
  return stage_folder(trace) + '/' + std::to_string(rank) + ".summary";
}
inline std::string event_file(const std::string& stage, std::uint64_t location) {
  return archive_in(stage) + '/' + std::to_string(location) + ".evt";
}

}  // namespace mpiwhy::formats::folder
