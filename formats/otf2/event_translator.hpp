#pragma once

#include <otf2/otf2.h>

#include <exception>
#include <unordered_map>

#include "formats/otf2/events.hpp"
#include "formats/otf2/record_stream.hpp"
#include "formats/otf2/region_times.hpp"

namespace mpiwhy::formats::otf2 {

// Messages that MPI_Mprobe or MPI_Improbe has matched, and that are not yet received. Any thread of the rank
// may do that.
struct MatchedMessages {
  struct Message {
    Request posting;  // how the sink knows it
    Envelope envelope;
  };
  std::unordered_map<std::uint64_t, Message> by_id, by_request;
  std::uint64_t count = 0;
};

// One thread's state on the way from OTF2's records to an EventSink.
struct Translation {
  const Definitions& definitions;
  Rank rank;
  EventSink& sink;
  MatchedMessages& matched;
  double clock_rate = 1;  // the trace's ticks in one of the thread's own, which attributes are given in
  // The event of this number, from 1, for what the library does not know. It may give null.
  std::function<RecordStream*(std::uint64_t position)> record_at;
  std::exception_ptr failure;
  ThreadSummary summary;
  bool started = false;
  std::vector<std::uint32_t> regions;  // entered and not left
  std::size_t call_depth = 0;          // of the open MPI call in `regions`, from 1; 0 outside MPI
  std::unordered_map<std::uint64_t, bool> pending_writes;  // by I/O operation; false for a read

  bool times_regions = false;  // of another tool's main thread
  Time regions_since{};
  RegionTimes region_times;

  std::vector<Attribute> attributes;  // of the library's current event

  // Leaves what the trace left open.
  void finish();
};

void register_translation(OTF2_EvtReaderCallbacks* callbacks);
// Returns how many events it took, which is fewer than `most` only at the end.
std::uint64_t translate(RecordStream& records, std::uint64_t most, Translation& translation);

}  // namespace mpiwhy::formats::otf2
