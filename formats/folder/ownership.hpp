#pragma once

// What a rank does in the folder. This runs inside the application, so it uses plain system calls.

#include <optional>
#include <vector>

#include "formats/folder/layout.hpp"
#include "formats/journal/header.hpp"

namespace mpiwhy::formats::folder {

// The first of WANTED, WANTED-2, WANTED-3... that is free or already this job's. All ranks of a job get the
// same. Empty, with errno set, if none can be written. A farm's tasks would all try the same names in turn,
// so each goes on from its own number.
std::string claim(const std::string& wanted, std::uint64_t job, std::int64_t task = 0);

namespace news {
inline constexpr const char* full = "full";  // a rank has found no room
// A rank's journal goes on in pages, so all must be converted as long ones.
inline constexpr const char* thinned = "thinned";
}  // namespace news
bool tell_other_ranks(const std::string& trace, std::uint64_t job, const char* news);
bool was_told(const std::string& trace, std::uint64_t job, const char* news);

// Tells the recording in the folder `work` that its program has started the job whose trace this is.
void note_started_job(const std::string& work, const std::string& trace);
// In the order of their starts.
std::vector<std::string> started_jobs(const std::string& trace);

// Holds until the process closes the journal. Not every file system has locks, and that is no error.
void mark_alive(int journal);

// New each time that the kernel starts; empty if it cannot be read.
const std::string& boot_id();
// What Identity::machine is for this process and for all whose ids it shares; 0 if that cannot be told.
std::uint64_t this_machine();
// Empty if no process has this id, or if it has ended and only its exit status is left.
std::optional<journal::Identity> identify(int process);

inline constexpr int longest_merge_s = 60;
// Until the merge has ended either way, or for that long.
void await_outcome(const std::string& trace);

}  // namespace mpiwhy::formats::folder
