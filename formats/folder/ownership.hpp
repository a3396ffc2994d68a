#pragma once

// What a rank does in the folder. This runs inside the application, so it uses plain system calls.

#include "formats/folder/layout.hpp"

namespace mpiwhy::formats::folder {

// The first of WANTED, WANTED-2, WANTED-3... that is free or already this job's. All ranks of a job get the
// same. Empty, with errno set, if none can be written.
std::string claim(const std::string& wanted, std::uint64_t job);

// Holds until the process closes the journal. Not every file system has locks, and that is no error.
void mark_alive(int journal);

// Until the merge has ended either way, or for a minute.
void await_outcome(const std::string& trace);

}  // namespace mpiwhy::formats::folder
