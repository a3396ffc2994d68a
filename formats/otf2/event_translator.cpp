#include "formats/otf2/event_translator.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

using Attributes = std::span<const Attribute>;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

void advance(Translation& t, OTF2_TimeStamp ticks) {
  const Time time = t.definitions.references.time_of(ticks);
  if (!t.started) {
    t.started = true;
    t.summary.first = t.summary.last = time;
  }
  if (time < t.summary.last) ++t.summary.backwards;
  t.summary.last = std::max(time, t.summary.last);
}

Attributes attributes_in(Translation& t, OTF2_AttributeList* list) {
  t.attributes.clear();
  const U32 count = list == nullptr ? 0 : OTF2_AttributeList_GetNumberOfElements(list);
  for (U32 i = 0; i < count; ++i) {
    OTF2_Type type = 0;
    Attribute& attribute = t.attributes.emplace_back();
    if (OTF2_AttributeList_GetAttributeByIndex(list, i, &attribute.id, &type, &attribute.value) !=
        OTF2_SUCCESS)
      t.attributes.pop_back();
  }
  return t.attributes;
}

template <auto handle, typename... Arguments>
[[gnu::flatten]] OTF2_CallbackCode on_event(OTF2_LocationRef, OTF2_TimeStamp ticks, U64, void* state,
                                            OTF2_AttributeList* list, Arguments... arguments) {
  return guarded<Translation>(state, [&](Translation& t) {
    advance(t, ticks);
    handle(t, attributes_in(t, list), arguments...);
  });
}

// Libraries other than MPI write the records of I/O and one-sided access too.
enum class Outside : std::uint8_t { stray, foreign };

// For a record that belongs inside an MPI call.
template <auto handle, Outside outside = Outside::stray, typename... Arguments>
void inside(Translation& t, const std::tuple<Arguments...>& fields) {
  if (t.call_depth != 0)
    std::apply([&](Arguments... arguments) { handle(t, arguments...); }, fields);
  else if (outside == Outside::stray)
    ++t.summary.stray;
}

template <auto handle, Outside outside = Outside::stray, typename... Arguments>
[[gnu::flatten]] OTF2_CallbackCode in_call(OTF2_LocationRef, OTF2_TimeStamp, U64, void* state,
                                           OTF2_AttributeList*, Arguments... arguments) {
  return guarded<Translation>(state,
                              [&](Translation& t) { inside<handle, outside>(t, std::tuple{arguments...}); });
}

// At each change of the regions.
[[gnu::noinline]] void time_regions(Translation& t) {
  const Time since = std::exchange(t.regions_since, t.summary.last);
  if (t.call_depth == 0) t.region_times.add(t.definitions, t.regions, since, t.summary.last, t.sink);
}

void enter_region(Translation& t, Attributes attributes, U32 region) {
  if (t.times_regions) time_regions(t);
  const References& references = t.definitions.references;
  const auto function = t.call_depth == 0 ? references.function_of_region.find(region) : std::nullopt;
  if (function) {
    Entry entry{t.summary.last, static_cast<std::uint16_t>(*function)};
    if (!t.regions.empty()) entry.path = references.path_of_region.find(t.regions.back()).value_or(0);
    for (const auto& [id, value] : attributes) {
      if (id == references.call_site) {
        entry.path = references.path_of_source.find(value.sourceCodeLocationRef).value_or(entry.path);
      }
      if (id == references.folded_calls) entry.calls = value.uint64;
      if (id == references.folded_ticks)
        entry.inside = t.definitions.references.duration_of(value.int64, t.clock_rate);
    }
    if (t.times_regions) t.region_times.flush(t.sink);
    t.sink.enter(entry);
    t.call_depth = t.regions.size() + 1;
  }
  t.regions.push_back(region);
}

void report_collective(Translation& t, Collective operation, std::optional<Request> request = std::nullopt);

void leave_region(Translation& t, Attributes attributes, U32 region) {
  if (t.times_regions) time_regions(t);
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
  t.call_depth = 0;
  // Apart, since a copy of `awaited` stalls on its own stores.
  if (attributes.empty()) return t.sink.leave(t.summary.last, std::nullopt);
  std::optional<std::string_view> awaited;
  for (const auto& [id, value] : attributes) {
    if (id == t.definitions.references.handshake)
      report_collective(t, {Pattern::handshake, Scope::communicator, value.commRef});
    if (id == t.definitions.references.abandoned) t.sink.abandoned();
    if (id == t.definitions.references.collective_number) t.sink.collective_number(value.uint64);
    if (id != t.definitions.references.unfinished) continue;
    const auto text = t.definitions.references.string.find(value.stringRef);
    awaited = text ? std::string_view(t.definitions.strings[*text]) : std::string_view();
  }
  t.sink.leave(t.summary.last, awaited);
}

void enter_context(Translation& t, Attributes attributes, U32 context, U32) {
  if (const auto region = t.definitions.references.region_of_context.find(context)) {
    enter_region(t, attributes, *region);
  }
}

void leave_context(Translation& t, Attributes attributes, U32 context) {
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

// With a request, it is the start of a send or the end of a receive.
template <auto tell, typename... Id>
void message(Translation& t, U32 peer, U32 communicator, U32 tag, U64 bytes, Id... request) {
  (t.sink.*tell)(envelope(t, peer, communicator, tag, bytes), {request...});
}
constexpr auto send = &message<&EventSink::send>, receive = &message<&EventSink::receive>;
constexpr auto start_send = &message<&EventSink::send, U64>;
constexpr auto complete_receive = &message<&EventSink::receive, U64>;

void complete_send(Translation& t, U64 request) { t.sink.send_completed(request); }
void post_receive(Translation& t, U64 request) { t.sink.receive_posted(request); }

void cancel(Translation& t, U64 request) {
  const auto matched = t.matched.by_request.extract(request);
  t.sink.cancelled(matched ? matched.mapped().posting : request);
}

// The probe, not the receive that follows, takes the message's place in the matching order.
void probe(Translation& t, U32 sender, U32 communicator, U32 tag, U64 message) {
  if (message == OTF2_UNDEFINED_UINT64) return;  // MPI_Probe and MPI_Iprobe match nothing
  // Far from the trace's own requests, which are counters or addresses.
  const Request posting = (U64{1} << 63U) + t.matched.count++;
  t.matched.by_id[message] = {posting, envelope(t, sender, communicator, tag, 0)};
  t.sink.receive_posted(posting);
}

void start_matched_receive(Translation& t, U64 message, U64 request) {
  if (const auto matched = t.matched.by_id.extract(message)) t.matched.by_request[request] = matched.mapped();
}

template <auto pending>
void end_matched_receive(Translation& t, U64 id, U64 bytes) {
  const auto matched = (t.matched.*pending).extract(id);
  if (!matched) {
    ++t.summary.stray;
    return;
  }
  matched.mapped().envelope.bytes = bytes;
  t.sink.receive(matched.mapped().envelope, matched.mapped().posting);
}
constexpr auto receive_matched = &end_matched_receive<&MatchedMessages::by_id>;
constexpr auto complete_matched_receive = &end_matched_receive<&MatchedMessages::by_request>;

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

void report_collective(Translation& t, Collective operation, std::optional<Request> request) {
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

void access_file(Translation& t, U32 file, FileAccess access) {
  access.name = t.definitions.references.name_of_file.find(file);
  t.sink.file_access(access);
}
void file_collective(Translation& t, U32 file) {
  if (const auto communicator = t.definitions.references.communicator_of_file.find(file)) {
    access_file(t, file, {FileAccess::Step::handle});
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
  access_file(
      t, file,
      {.step = FileAccess::Step::begin, .is_collective = (flags & OTF2_IO_OPERATION_FLAG_COLLECTIVE) != 0});
  if (flags == OTF2_IO_OPERATION_FLAG_COLLECTIVE) file_collective(t, file);
}
void complete_file_access(Translation& t, U32 file, U64 bytes, U64 operation) {
  if (!t.definitions.references.communicator_of_file.find(file)) return;
  const auto pending = t.pending_writes.extract(operation);
  if (pending.empty()) return;
  if (bytes == OTF2_UNDEFINED_UINT64) bytes = 0;
  access_file(t, file,
              {.step = FileAccess::Step::end,
               .written = pending.mapped() ? bytes : 0,
               .read = pending.mapped() ? 0 : bytes});
}

void read_code_sample(Translation& t, Attributes attributes, const OTF2_MetricValue* values) {
  constexpr U64 longest_ns = U64{1} << 44;  // hours; a damaged value must not overflow a sum
  const References& references = t.definitions.references;
  const U64 doing = values[archive::code_doing].unsigned_int;
  const auto stack = std::ranges::find(attributes, references.call_site, &Attribute::id);
  if (stack == attributes.end() || doing > static_cast<U64>(archive::Doing::in_kernel)) {
    ++t.summary.unknown;
    return;
  }
  const U64 thread = values[archive::code_thread].unsigned_int;
  Inspection::Numbers inspection{};
  for (const auto& [id, value] : attributes) {
    const auto field = std::ranges::find(references.inspection, id);
    if (field != references.inspection.end())
      inspection[field - references.inspection.begin()] = value.uint64;
  }
  t.sink.code_sample({t.summary.last, Time(std::min(values[archive::code_ns].unsigned_int, longest_ns)),
                      references.path_of_source.find(stack->value.sourceCodeLocationRef).value_or(0),
                      static_cast<std::uint16_t>(thread == 0 ? 0 : 1 + (thread - 1) % UINT16_MAX),
                      static_cast<archive::Doing>(doing), 0, Inspection::of(inspection)});
}

void read_metric(Translation& t, Attributes attributes, U32 metric, std::uint8_t count, const OTF2_Type*,
                 const OTF2_MetricValue* values) {
  if (metric == t.definitions.references.code_metric && count >= archive::code_field_count)
    return read_code_sample(t, attributes, values);
  const auto& layouts = t.definitions.references.sample_layouts;
  const auto layout = layouts.find(metric);
  if (layout == layouts.end() || layout->second.fields.size() != count) {
    // Other tools' metrics are no concern of ours.
    if (t.definitions.format_version) ++t.summary.unknown;
    return;
  }
  Sample sample{.missing = layout->second.missing};
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned field = layout->second.fields[i];
    if (field < sample.values.size()) sample.values[field] = values[i].unsigned_int;
  }
  t.sink.sample(t.summary.last, sample);
}

// Sites keep an older library for years, and still get newer traces.
void decode_newer(RecordStream& in, Translation& t) {
  using std::tuple;
  switch (in.code()) {
    case foreign_code::mpi_probe:
      return inside<probe>(t, tuple{in.u32(), in.id(OTF2_MAPPING_COMM), in.u32(), in.u64()});
    case foreign_code::mpi_mrecv: return inside<receive_matched>(t, tuple{in.u64(), in.u64()});
    case foreign_code::mpi_imrecv_request: return inside<start_matched_receive>(t, tuple{in.u64(), in.u64()});
    case foreign_code::mpi_imrecv: return inside<complete_matched_receive>(t, tuple{in.u64(), in.u64()});
    default: ++t.summary.unknown;
  }
}

OTF2_CallbackCode on_unknown(OTF2_LocationRef, OTF2_TimeStamp, U64 position, void* state,
                             OTF2_AttributeList*) {
  return guarded<Translation>(state, [&](Translation& t) {
    if (RecordStream* record = t.record_at(position))
      decode_newer(*record, t);
    else
      ++t.summary.unknown;
  });
}

void switch_recording(Translation& t, Attributes, OTF2_MeasurementMode mode) {
  t.sink.recording(t.summary.last, mode == OTF2_MEASUREMENT_ON);
}
void begin_program(Translation&, Attributes, U32, U32, const U32*) {}
void end_program(Translation&, Attributes, std::int64_t) {}

void decode_metric(RecordStream& in, Translation& t) {
  advance(t, in.time());
  const U32 metric = in.id(OTF2_MAPPING_METRIC);
  std::array<OTF2_MetricValue, UINT8_MAX> values;
  const std::size_t count = in.byte();
  for (std::size_t i = 0; i < count; ++i) {
    in.byte();  // the type
    values[i].unsigned_int = in.u64();
  }
  read_metric(t, in.attributes(), metric, count, nullptr, values.data());
}

// Braces read the fields in their order.
[[gnu::noinline]] void decode_rare(RecordStream& in, Translation& t) {
  using std::tuple;
  constexpr Outside foreign = Outside::foreign;
  const auto window = [&] { return in.id(OTF2_MAPPING_RMA_WIN); };
  const auto file = [&] { return in.id(OTF2_MAPPING_IO_HANDLE); };
  switch (in.code()) {
    case record::program_begin_code:
    case record::program_end.code: return advance(t, in.time());
    case record::metric_code: return decode_metric(in, t);
    case record::measurement_on_off.code: advance(t, in.time()); return switch_recording(t, {}, in.byte());
    case record::mpi_request_cancelled.code: return inside<cancel>(t, tuple{in.u64()});
    case record::non_blocking_collective_request.code: return inside<post_collective>(t, tuple{in.u64()});
    case record::non_blocking_collective_complete.code:
      return inside<complete_collective>(
          t, tuple{in.byte(), in.id(OTF2_MAPPING_COMM), in.u32(), in.u64(), in.u64(), in.u64()});
    case record::rma_collective_end.code:
      return inside<end_window_collective, foreign>(
          t, tuple{in.byte(), in.u32(), window(), in.u32(), in.u64(), in.u64()});
    case record::rma_put.code: return inside<put, foreign>(t, tuple{window(), in.u32(), in.u64(), in.u64()});
    case record::rma_get.code: return inside<get, foreign>(t, tuple{window(), in.u32(), in.u64(), in.u64()});
    case record::rma_atomic.code:
      return inside<update, foreign>(t, tuple{window(), in.u32(), in.byte(), in.u64(), in.u64(), in.u64()});
    case record::io_create_handle.code:
    case record::io_destroy_handle.code: return inside<file_collective, foreign>(t, tuple{file()});
    case record::io_operation_begin.code:
      return inside<begin_file_access, foreign>(t, tuple{file(), in.byte(), in.u32(), in.u64(), in.u64()});
    case record::io_operation_complete.code:
      return inside<complete_file_access, foreign>(t, tuple{file(), in.u64(), in.u64()});
    // These are for viewers.
    case record::rma_win_create.code:
    case record::rma_win_destroy.code:
    case record::rma_collective_begin.code:
    case record::rma_group_sync.code:
    case record::rma_request_lock.code:
    case record::rma_release_lock.code:
    case record::rma_op_complete_non_blocking.code:
    case record::io_operation_issued.code:
    case record::mpi_collective_begin.code: return;
    default:
      if (!record::has_length(in.code())) in.u64();
      decode_newer(in, t);
  }
}

void decode(RecordStream& in, Translation& t) {
  using std::tuple;
  const auto communicator = [&] { return in.id(OTF2_MAPPING_COMM); };
  switch (in.code()) {
    case record::enter.code:
      advance(t, in.time());
      return enter_region(t, in.attributes(), in.id(OTF2_MAPPING_REGION));
    case record::leave.code:
      advance(t, in.time());
      return leave_region(t, in.attributes(), in.id(OTF2_MAPPING_REGION));
    case record::mpi_send.code: return inside<send>(t, tuple{in.u32(), communicator(), in.u32(), in.u64()});
    case record::mpi_recv.code:
      return inside<receive>(t, tuple{in.u32(), communicator(), in.u32(), in.u64()});
    case record::mpi_isend.code:
      return inside<start_send>(t, tuple{in.u32(), communicator(), in.u32(), in.u64(), in.u64()});
    case record::mpi_irecv.code:
      return inside<complete_receive>(t, tuple{in.u32(), communicator(), in.u32(), in.u64(), in.u64()});
    case record::mpi_isend_complete.code: return inside<complete_send>(t, tuple{in.u64()});
    case record::mpi_irecv_request.code: return inside<post_receive>(t, tuple{in.u64()});
    case record::mpi_collective_end.code:
      return inside<end_collective>(t, tuple{in.byte(), communicator(), in.u32(), in.u64(), in.u64()});
    default: return decode_rare(in, t);
  }
}

}  // namespace

[[gnu::flatten]] std::uint64_t translate(RecordStream& records, std::uint64_t most,
                                         Translation& translation) {
  std::uint64_t count = 0;
  for (; count < most && records.advance(); ++count) decode(records, translation);
  return count;
}

void Translation::finish() {
  region_times.flush(sink);
  summary.unbalanced += regions.size();
  if (call_depth != 0) sink.leave(summary.last, std::string_view());
}

void register_translation(OTF2_EvtReaderCallbacks* on) {
  OTF2_EvtReaderCallbacks_SetUnknownCallback(on, on_unknown);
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
#if OTF2_VERSION_MAJOR * 100 + OTF2_VERSION_MINOR >= 302
  OTF2_EvtReaderCallbacks_SetMpiProbeCallback(on, in_call<probe>);
  OTF2_EvtReaderCallbacks_SetMpiMrecvCallback(on, in_call<receive_matched>);
  OTF2_EvtReaderCallbacks_SetMpiImrecvRequestCallback(on, in_call<start_matched_receive>);
  OTF2_EvtReaderCallbacks_SetMpiImrecvCallback(on, in_call<complete_matched_receive>);
#endif
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on, in_call<end_collective>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(on, in_call<post_collective>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(on, in_call<complete_collective>);
  OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(on, in_call<end_window_collective, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(on, in_call<put, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(on, in_call<get, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(on, in_call<update, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(on, in_call<open_file, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(on, in_call<file_collective, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(on, in_call<begin_file_access, Outside::foreign>);
  OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(on, in_call<complete_file_access, Outside::foreign>);
}

}  // namespace mpiwhy::formats::otf2
