#pragma once

#include <otf2/otf2.h>

#include <exception>
#include <unordered_map>

#include "formats/otf2/events.hpp"
#include "formats/otf2/record_stream.hpp"

namespace mpiwhy::formats::otf2 {

// One thread's state on the way from OTF2's records to an EventSink.
struct Translation {
  const Definitions& definitions;
  Rank rank;
  EventSink& sink;
  std::exception_ptr failure;
  ThreadSummary summary;
  bool started = false;
  std::vector<std::uint32_t> regions;  // entered and not left
  std::size_t call_depth = 0;          // of the open MPI call in `regions`, from 1; 0 outside MPI
  std::unordered_map<std::uint64_t, bool> pending_writes;  // by I/O operation; false for a read

  std::vector<Attribute> attributes;  // of the library's current event

  // Leaves what the trace left open.
  void finish();
};

void register_translation(OTF2_EvtReaderCallbacks* callbacks);
// Returns how many events it took, which is fewer than `most` only at the end.
std::uint64_t translate(RecordStream& records, std::uint64_t most, Translation& translation);

}  // namespace mpiwhy::formats::otf2
