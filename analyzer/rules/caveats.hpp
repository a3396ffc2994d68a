#pragma once

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Whether every rank is there, from its start to the end of MPI_Finalize.
bool is_complete(const Run& run);

// Whether the trace has the records that waits are measured with.
bool shows_waits(const Run& run);
bool shows_collective_waits(const Run& run);

// Whether the job was killed or aborted, so that its wall time says nothing of its speed.
bool ended_early(const Run& run);

// Everything unmatched, missing or out of order, counted, by its JSON key.
std::vector<std::pair<std::string_view, std::uint64_t>> oddities_of(const Run& run);

// What the recorder itself cost the mean rank, by its own estimate.
std::optional<double> recorder_seconds(const Run& run);

// Set if the launcher started more processes than MPI saw.
std::optional<std::string> launcher_mismatch(const Run& run);

// What a reader must know before trusting the run's figures.
std::vector<std::string> caveats_of(const Run& run);

// Warnings for settings that are a near miss of a real one, or meant for another MPI than the job's.
std::vector<std::string> doubtful_settings(const Job& job);

}  // namespace mpiwhy
