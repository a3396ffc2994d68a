#pragma once

// What a trace lacks, and which causes that puts in doubt.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Whether every rank is there, from its start to the end of MPI_Finalize.
bool is_complete(const Run& run);
std::vector<Rank> missing_ranks(const Run& run);

// Whether the job was killed or aborted, so that its wall time says nothing of its speed.
bool ended_early(const Run& run);
// By how they ended.
std::map<Ending, std::vector<Rank>> early_endings(const Run& run);

// Whether the trace has the records that waits are measured with.
bool shows_waits(const Run& run);
bool shows_collective_waits(const Run& run);
bool calls_any_of(const Run& run, std::initializer_list<std::string_view> functions);

// Everything unmatched, missing or out of order, counted, by its JSON key.
std::vector<std::pair<std::string_view, std::uint64_t>> oddities_of(const Run& run);
std::uint64_t unknown_records_in(const Run& run);

// What the recorder itself cost the mean rank, by its own estimate.
bool polls_beside_work(const Run& run);

std::optional<double> recorder_seconds(const Run& run);

// Why a cause's time may really be something else.
enum class Doubt : std::uint8_t {
  paused_partners,
  stuck_ranks,
  unequal_starts,
  uneven_recording,
  unknown_partners
};
std::optional<Doubt> doubt_about(const Run& run, Cause cause);

}  // namespace mpiwhy
