// A kernel is a region of the stream. A copy is a one-sided access, or a region with the role of a transfer.

#include "formats/otf2/device_work.hpp"

#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

struct StreamReading {
  const References& references;
  const std::function<void(const DeviceWork&)>& take;
  std::exception_ptr failure;
  std::size_t depth = 0;                   // of regions, from the one that is work
  DeviceWork region{};                     // that one
  std::map<std::uint64_t, Time> accesses;  // begun, by their matching id

  // Tools mark a GPU's idle time with artificial regions, which have no path.
  void enter(Time time, std::uint32_t id) {
    const auto path = references.path_of_region.find(id);
    if (depth > 0) ++depth;
    if (depth > 0 || !path || references.barrier_regions.contains(id)) return;
    depth = 1;
    region = {time, time, references.transfer_regions.contains(id) ? std::nullopt : path};
  }
  void leave(Time time, std::uint32_t /*id*/) {
    if (depth > 0 && --depth == 0 && time > region.begin) take({region.begin, time, region.kernel});
  }
  void begin_access(Time time, std::uint32_t, std::uint32_t, std::uint64_t, std::uint64_t id) {
    accesses[id] = time;
  }
  void end_access(Time time, std::uint32_t, std::uint64_t id) {
    if (const auto begun = accesses.extract(id); begun && time > begun.mapped())
      take({begun.mapped(), time, std::nullopt});
  }
};

template <auto handle, typename... Arguments>
OTF2_CallbackCode on_stream_event(OTF2_LocationRef, OTF2_TimeStamp ticks, std::uint64_t, void* state,
                                  OTF2_AttributeList*, Arguments... arguments) {
  return guarded<StreamReading>(state, [&](StreamReading& reading) {
    (reading.*handle)(reading.references.time_of(ticks), arguments...);
  });
}

}  // namespace

void read_device_work(OTF2_Reader* reader, const Definitions& definitions, const Location& stream,
                      const std::function<void(const DeviceWork&)>& take) {
  const Owned<OTF2_EvtReaderCallbacks> on(OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
  OTF2_EvtReaderCallbacks_SetEnterCallback(on.get(), on_stream_event<&StreamReading::enter>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(on.get(), on_stream_event<&StreamReading::leave>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(on.get(), on_stream_event<&StreamReading::begin_access>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(on.get(), on_stream_event<&StreamReading::begin_access>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(on.get(),
                                                           on_stream_event<&StreamReading::end_access>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(on.get(),
                                                              on_stream_event<&StreamReading::end_access>);
  const auto file = definitions.file_of(stream, "evt");
  OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader, stream.id);
  if (events == nullptr) fail(file);
  StreamReading reading{definitions.references, take};
  check(OTF2_Reader_RegisterEvtCallbacks(reader, events, on.get(), &reading), file);
  std::uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
  if (reading.failure) std::rethrow_exception(reading.failure);
  check(code, file);
  check(OTF2_Reader_CloseEvtReader(reader, events), file);
}

}  // namespace mpiwhy::formats::otf2
