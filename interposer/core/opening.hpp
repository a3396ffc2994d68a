#pragma once

#include "interposer/core/process.hpp"
#include "interposer/core/recording.hpp"

namespace mpiwhy::interposer::process {

// Finds the job's folder, and starts the rank's first journal there with the facts about the rank. False if
// this rank is not to be recorded; the user has then been told why.
bool open_first_journal(Recording& recording, Thread& thread, const World& world);

// Gives a thread the rank's next journal. False, with errno set, if it cannot.
bool open_journal(Recording& recording, Thread& thread, std::uint64_t job, std::uint32_t rank,
                  std::uint32_t ranks);

}  // namespace mpiwhy::interposer::process
