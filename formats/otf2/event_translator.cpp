#include "formats/otf2/event_translator.hpp"

#include <algorithm>

#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

using Attributes = OTF2_AttributeList;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

// Far beyond any job, and small enough that sums over ranks cannot be thrown by one damaged timestamp.
constexpr double longest_trace_ns = 4e18;

Time duration_of(const Translation& t, std::int64_t ticks) {
  const double scale = t.definitions.references.nanoseconds_per_tick;
  if (scale == 1) return Time(ticks);
  return Time(static_cast<std::int64_t>(
      std::clamp(static_cast<double>(ticks) * scale, -longest_trace_ns, longest_trace_ns)));
}

void advance(Translation& t, OTF2_TimeStamp ticks) {
  const Time time = duration_of(t, static_cast<std::int64_t>(ticks - t.definitions.references.first_tick));
  if (!t.started) {
    t.started = true;
    t.summary.first = t.summary.last = time;
  }
  if (time < t.summary.last) ++t.summary.backwards;
  t.summary.last = std::max(time, t.summary.last);
}

template <auto handle, typename... Arguments>
[[gnu::flatten]] OTF2_CallbackCode on_event(OTF2_LocationRef, OTF2_TimeStamp ticks, U64, void* state,
                                            Attributes* attributes, Arguments... arguments) {
  return guarded<Translation>(state, [&](Translation& t) {
    advance(t, ticks);
    handle(t, attributes, arguments...);
  });
}

// For a record that belongs inside an MPI call.
template <auto handle, typename... Arguments>
[[gnu::flatten]] OTF2_CallbackCode in_call(OTF2_LocationRef, OTF2_TimeStamp, U64, void* state, Attributes*,
                                           Arguments... arguments) {
  return guarded<Translation>(state, [&](Translation& t) {
    if (t.call_depth == 0) {
      ++t.summary.stray;
    } else {
      handle(t, arguments...);
    }
  });
}

// For the records of I/O and one-sided access, which libraries other than MPI write too.
template <auto handle, typename... Arguments>
OTF2_CallbackCode if_in_call(OTF2_LocationRef, OTF2_TimeStamp, U64, void* state, Attributes*,
                             Arguments... arguments) {
  return guarded<Translation>(state, [&](Translation& t) {
    if (t.call_depth != 0) handle(t, arguments...);
  });
}

template <typename Visit>
void for_each_attribute(Attributes* attributes, const Visit& visit) {
  const U32 count = attributes == nullptr ? 0 : OTF2_AttributeList_GetNumberOfElements(attributes);
  for (U32 i = 0; i < count; ++i) {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = 0;
    OTF2_AttributeValue value{};
    if (OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value) == OTF2_SUCCESS)
      visit(id, value);
  }
}

void enter_region(Translation& t, Attributes* attributes, U32 region) {
  const References& references = t.definitions.references;
  const auto function = t.call_depth == 0 ? references.function_of_region.find(region) : std::nullopt;
  if (function) {
    Entry entry{t.summary.last, static_cast<std::uint16_t>(*function)};
    if (!t.regions.empty()) entry.place = references.place_of_region.find(t.regions.back()).value_or(0);
    for_each_attribute(attributes, [&](U32 id, OTF2_AttributeValue value) {
      if (id == references.call_site) {
        entry.place = references.place_of_source.find(value.sourceCodeLocationRef).value_or(entry.place);
      }
      if (id == references.folded_calls) entry.calls = value.uint64;
      if (id == references.folded_ticks) entry.inside = duration_of(t, value.int64);
    });
    t.sink.enter(entry);
    t.call_depth = t.regions.size() + 1;
  }
  t.regions.push_back(region);
}

void leave_region(Translation& t, Attributes* attributes, U32 region) {
  if (t.regions.empty() || t.regions.back() != region) {
    // Bounded, so that a flood of unmatched Leaves on a deep stack stays linear.
    constexpr std::ptrdiff_t deepest_search = 64;
    const auto end = t.regions.rbegin() + std::min(std::ssize(t.regions), deepest_search);
    const auto entered = std::find(t.regions.rbegin(), end, region);
    t.summary.unbalanced += entered == end ? 1 : entered - t.regions.rbegin();
    if (entered == end) return;
    t.regions.erase(entered.base(), t.regions.end());
  }
  t.regions.pop_back();
  if (t.regions.size() >= t.call_depth) return;
  std::optional<std::string_view> awaited;
  for_each_attribute(attributes, [&](U32 id, OTF2_AttributeValue value) {
    if (id != t.definitions.references.unfinished) return;
    const auto text = t.definitions.references.string.find(value.stringRef);
    awaited = text ? std::string_view(t.definitions.strings[*text]) : std::string_view();
  });
  t.sink.leave(t.summary.last, awaited);
  t.call_depth = 0;
}

void enter_context(Translation& t, Attributes* attributes, U32 context, U32) {
  if (const auto region = t.definitions.references.region_of_context.find(context)) {
    enter_region(t, attributes, *region);
  }
}

void leave_context(Translation& t, Attributes* attributes, U32 context) {
  if (const auto region = t.definitions.references.region_of_context.find(context)) {
    leave_region(t, attributes, *region);
  }
}

Rank world_rank(const Translation& t, U32 communicator_index, U32 peer) {
  const Communicator& communicator = t.definitions.communicators[communicator_index];
  const bool in_first =
      communicator.second_group && std::ranges::binary_search(communicator.sorted_first_group, t.rank);
  const Group& group = t.definitions.groups[in_first ? *communicator.second_group : communicator.group];
  if (group.self) return peer == 0 ? t.rank : no_rank;
  if (group.world_ranks) return peer < t.definitions.ranks.size() ? peer : no_rank;
  return peer < group.members.size() ? group.members[peer] : no_rank;
}

// The peer is no_rank where the trace does not define it, as for a spawned process.
Envelope envelope(const Translation& t, U32 peer, U32 communicator, U32 tag, U64 bytes) {
  const auto index = t.definitions.references.communicator.find(communicator);
  return {index ? world_rank(t, *index, peer) : no_rank, index.value_or(0), tag, bytes};
}

void send(Translation& t, U32 peer, U32 communicator, U32 tag, U64 bytes) {
  t.sink.send(envelope(t, peer, communicator, tag, bytes), std::nullopt);
}
void start_send(Translation& t, U32 peer, U32 communicator, U32 tag, U64 bytes, U64 request) {
  t.sink.send(envelope(t, peer, communicator, tag, bytes), request);
}
void complete_send(Translation& t, U64 request) { t.sink.send_completed(request); }
void receive(Translation& t, U32 peer, U32 communicator, U32 tag, U64 bytes) {
  t.sink.receive(envelope(t, peer, communicator, tag, bytes), std::nullopt);
}
void post_receive(Translation& t, U64 request) { t.sink.receive_posted(request); }
void complete_receive(Translation& t, U32 peer, U32 communicator, U32 tag, U64 bytes, U64 request) {
  t.sink.receive(envelope(t, peer, communicator, tag, bytes), request);
}
void cancel(Translation& t, U64 request) { t.sink.cancelled(request); }

Pattern pattern_of(OTF2_CollectiveOp operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER: return Pattern::barrier;
    case OTF2_COLLECTIVE_OP_BCAST: return Pattern::broadcast;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV: return Pattern::gather;
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV: return Pattern::scatter;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV: return Pattern::all_gather;
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW: return Pattern::uneven_all_to_all;
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return Pattern::all_to_all;
    case OTF2_COLLECTIVE_OP_ALLREDUCE: return Pattern::all_reduce;
    case OTF2_COLLECTIVE_OP_REDUCE: return Pattern::reduce;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: return Pattern::scan;
    default: return Pattern::handshake;
  }
}

void report_collective(Translation& t, Collective operation, std::optional<Request> request = std::nullopt) {
  const auto index = t.definitions.references.communicator.find(operation.communicator);
  if (!index) {
    if (operation.scope == Scope::communicator) ++t.summary.stray;
    return;
  }
  operation.communicator = *index;
  operation.root =
      operation.root == OTF2_COLLECTIVE_ROOT_SELF ? t.rank : world_rank(t, *index, operation.root);
  t.sink.collective(operation, request);
}

void end_collective(Translation& t, OTF2_CollectiveOp operation, U32 communicator, U32 root, U64 sent,
                    U64 received) {
  report_collective(t, {pattern_of(operation), Scope::communicator, communicator, root, sent, received});
}
void post_collective(Translation& t, U64 request) { t.sink.collective_posted(request); }
void complete_collective(Translation& t, OTF2_CollectiveOp operation, U32 communicator, U32 root, U64 sent,
                         U64 received, U64 request) {
  report_collective(t, {pattern_of(operation), Scope::communicator, communicator, root, sent, received},
                    request);
}

void end_window_collective(Translation& t, OTF2_CollectiveOp, OTF2_RmaSyncLevel, U32 window, U32, U64, U64) {
  if (const auto communicator = t.definitions.references.communicator_of_window.find(window)) {
    report_collective(t, {Pattern::handshake, Scope::window, *communicator});
  }
}

void access_window(Translation& t, U32 window, U32 target, U64 sent, U64 received) {
  const auto communicator = t.definitions.references.communicator_of_window.find(window);
  t.sink.one_sided(communicator ? envelope(t, target, *communicator, 0, 0).peer : no_rank, sent, received);
}
void put(Translation& t, U32 window, U32 target, U64 bytes, U64) {
  access_window(t, window, target, bytes, 0);
}
void get(Translation& t, U32 window, U32 target, U64 bytes, U64) {
  access_window(t, window, target, 0, bytes);
}
void update(Translation& t, U32 window, U32 target, OTF2_RmaAtomicType, U64 sent, U64 received, U64) {
  access_window(t, window, target, sent, received);
}

void file_collective(Translation& t, U32 file) {
  if (const auto communicator = t.definitions.references.communicator_of_file.find(file)) {
    report_collective(t, {Pattern::handshake, Scope::file, *communicator});
  }
}
void open_file(Translation& t, U32 file, OTF2_IoAccessMode, OTF2_IoCreationFlag, OTF2_IoStatusFlag) {
  file_collective(t, file);
}
void begin_file_access(Translation& t, U32 file, OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags, U64,
                       U64 operation) {
  if (!t.definitions.references.communicator_of_file.find(file)) return;
  t.pending_writes[operation] = mode == OTF2_IO_OPERATION_MODE_WRITE;
  if (flags == OTF2_IO_OPERATION_FLAG_COLLECTIVE) file_collective(t, file);
}
void complete_file_access(Translation& t, U32 file, U64 bytes, U64 operation) {
  if (!t.definitions.references.communicator_of_file.find(file)) return;
  const auto pending = t.pending_writes.extract(operation);
  if (pending.empty()) return;
  if (bytes == OTF2_UNDEFINED_UINT64) bytes = 0;
  t.sink.file_access(pending.mapped() ? bytes : 0, pending.mapped() ? 0 : bytes);
}

void read_metric(Translation& t, Attributes*, U32 metric, std::uint8_t count, const OTF2_Type*,
                 const OTF2_MetricValue* values) {
  Sample sample;
  if (metric != t.definitions.references.sample_metric || count < sample.size()) return;
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = values[i].unsigned_int;
  t.sink.sample(t.summary.last, sample);
}

void switch_recording(Translation& t, Attributes*, OTF2_MeasurementMode mode) {
  t.sink.recording(t.summary.last, mode == OTF2_MEASUREMENT_ON);
}
void begin_program(Translation&, Attributes*, U32, U32, const U32*) {}
void end_program(Translation&, Attributes*, std::int64_t) {}

}  // namespace

void Translation::finish() {
  summary.unbalanced += regions.size();
  if (call_depth != 0) sink.leave(summary.last, std::string_view());
}

void register_translation(OTF2_EvtReaderCallbacks* on) {
  OTF2_EvtReaderCallbacks_SetProgramBeginCallback(on, on_event<begin_program>);
  OTF2_EvtReaderCallbacks_SetProgramEndCallback(on, on_event<end_program>);
  OTF2_EvtReaderCallbacks_SetEnterCallback(on, on_event<enter_region>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(on, on_event<leave_region>);
  OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(on, on_event<enter_context>);
  OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(on, on_event<leave_context>);
  OTF2_EvtReaderCallbacks_SetMetricCallback(on, on_event<read_metric>);
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(on, on_event<switch_recording>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(on, in_call<send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(on, in_call<start_send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(on, in_call<complete_send>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on, in_call<receive>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(on, in_call<post_receive>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(on, in_call<complete_receive>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(on, in_call<cancel>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on, in_call<end_collective>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(on, in_call<post_collective>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(on, in_call<complete_collective>);
  OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(on, if_in_call<end_window_collective>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(on, if_in_call<put>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(on, if_in_call<get>);
  OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(on, if_in_call<update>);
  OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(on, if_in_call<open_file>);
  OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(on, if_in_call<file_collective>);
  OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(on, if_in_call<begin_file_access>);
  OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(on, if_in_call<complete_file_access>);
}

}  // namespace mpiwhy::formats::otf2
