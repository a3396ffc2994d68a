#include "formats/otf2/events.hpp"

#include <fmt/format.h>

#include "formats/base/input_error.hpp"
#include "formats/otf2/device_work.hpp"
#include "formats/otf2/event_translator.hpp"
#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

constexpr std::uint64_t events_at_once = 1U << 18U;

struct LocalReading {
  LocalDefinitions found;
  std::exception_ptr failure;
};

OTF2_CallbackCode keep_mapping(void* state, OTF2_MappingType type, const OTF2_IdMap* map) {
  return guarded<LocalReading>(state, [&](LocalReading& reading) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs;
    std::uint64_t size = 0;
    OTF2_IdMap_GetSize(map, &size);
    pairs.reserve(size);  // so that nothing throws inside the library
    OTF2_IdMap_Traverse(
        map,
        [](std::uint64_t own, std::uint64_t global, void* list) {
          static_cast<decltype(pairs)*>(list)->emplace_back(own, global);
        },
        &pairs);
    if (type >= reading.found.mappings.size()) return;
    for (const auto& [own, global] : pairs) reading.found.mappings[type].set(own, global);
  });
}

OTF2_CallbackCode keep_clock_offset(void* state, OTF2_TimeStamp time, std::int64_t offset, double) {
  return guarded<LocalReading>(state, [&](LocalReading& reading) {
    reading.found.clock_offsets.push_back({time, offset});
  });
}

// A location's id mappings and clock offsets. The library keeps them for its own event reader too.
LocalDefinitions read_local_definitions(OTF2_Reader* reader, const Definitions& definitions,
                                        const Location& thread) {
  const auto file = definitions.file_of(thread, "def");
  // They are optional, but our own archives always have them.
  if (!definitions.format_version && !std::filesystem::exists(file)) return {};
  InputFile(file).require_whole();
  OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader, thread.id);
  if (local == nullptr) fail(file);
  LocalReading reading;
  const Owned<OTF2_DefReaderCallbacks> callbacks(OTF2_DefReaderCallbacks_New(),
                                                 OTF2_DefReaderCallbacks_Delete);
  OTF2_DefReaderCallbacks_SetMappingTableCallback(callbacks.get(), keep_mapping);
  OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks.get(), keep_clock_offset);
  check(OTF2_Reader_RegisterDefCallbacks(reader, local, callbacks.get(), &reading), file);
  std::uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalDefinitions(reader, local, &count);
  if (reading.failure) std::rethrow_exception(reading.failure);
  check(code, file);
  check(OTF2_Reader_CloseDefReader(reader, local), file);
  return std::move(reading.found);
}

// Hosts of different makes have counters that run at different rates.
double rate_of_clock(const LocalDefinitions& local) {
  const auto& offsets = local.clock_offsets;
  if (offsets.size() < 2 || offsets.back().time <= offsets.front().time) return 1;
  return 1 + (static_cast<double>(offsets.back().offset) - static_cast<double>(offsets.front().offset)) /
                 static_cast<double>(offsets.back().time - offsets.front().time);
}

// Follows the library through a file, from the first record that the library does not know.
class SecondReading {
 public:
  SecondReading(std::filesystem::path file, std::size_t chunk_bytes, const LocalDefinitions& local)
      : file_(std::move(file)), chunk_bytes_(chunk_bytes), local_(local) {}

  RecordStream* at(std::uint64_t position) {
    try {
      if (!records_ && !has_failed_) records_.emplace(file_, chunk_bytes_, local_);
      for (; !has_failed_ && position_ < position; ++position_) {
        if (position_ > 0 && !record::has_length(records_->code())) records_->u64();
        has_failed_ = !records_->advance();
      }
    } catch (const InputError&) {
      has_failed_ = true;  // such as a big-endian file, which the library can still read
    }
    return has_failed_ ? nullptr : &*records_;
  }

 private:
  std::filesystem::path file_;
  std::size_t chunk_bytes_;
  const LocalDefinitions& local_;
  std::optional<RecordStream> records_;
  std::uint64_t position_ = 0;
  bool has_failed_ = false;
};

}  // namespace

struct EventReader::Library {
  Reader reader;
  Owned<OTF2_EvtReaderCallbacks> callbacks{OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete};
  Rank last_rank = no_rank;
  MatchedMessages matched;  // of that rank
};

EventReader::EventReader(const Definitions& definitions, Rank first, Rank end, Advance on_advance)
    : definitions_(definitions),
      on_advance_(std::move(on_advance)),
      library_(new Library{open_reader(definitions.anchor)}) {
  OTF2_Reader* reader = library_->reader.get();
  for (Rank rank = first; rank < end; ++rank) {
    for (const Location& thread : definitions.ranks[rank].threads) {
      check(OTF2_Reader_SelectLocation(reader, thread.id), definitions.anchor);
    }
    for (const Device& device : definitions.ranks[rank].devices) {
      for (const Location& stream : device.streams)
        check(OTF2_Reader_SelectLocation(reader, stream.id), definitions.anchor);
    }
  }
  check(OTF2_Reader_OpenDefFiles(reader), definitions.anchor);
  check(OTF2_Reader_OpenEvtFiles(reader), definitions.anchor);
  register_translation(library_->callbacks.get());
}

EventReader::~EventReader() = default;

ThreadSummary EventReader::read(Rank rank, const Location& thread, EventSink& sink) {
  const auto file = definitions_.file_of(thread, "evt");
  if (thread.declared_events == 0 && !std::filesystem::exists(file)) return {};
  OTF2_Reader* reader = library_->reader.get();
  std::uint64_t chunk_bytes = 0;
  std::uint64_t definition_chunk_bytes = 0;
  check(OTF2_Reader_GetChunkSize(reader, &chunk_bytes, &definition_chunk_bytes), definitions_.anchor);
  LocalDefinitions local;
  std::optional<RecordStream> records;
  if (definitions_.format_version) {
    records.emplace(file, chunk_bytes, local);
    local = decode_local_definitions(definitions_.file_of(thread, "def"), definition_chunk_bytes);
  } else {
    InputFile(file).require_whole();
    local = read_local_definitions(reader, definitions_, thread);
  }
  if (std::exchange(library_->last_rank, rank) != rank) library_->matched = {};
  Translation translation{definitions_, rank, sink, library_->matched, rate_of_clock(local)};
  translation.times_regions =
      !definitions_.format_version && thread.id == definitions_.ranks[rank].threads[0].id;
  const auto read_all = [&](const auto& read_some) {
    for (std::uint64_t count = events_at_once; count == events_at_once;) {
      translation.summary.events += count = read_some();
      if (on_advance_) on_advance_(count);
    }
  };
  if (records) {
    read_all([&] { return translate(*records, events_at_once, translation); });
  } else {
    SecondReading second(file, chunk_bytes, local);
    translation.record_at = [&](std::uint64_t position) { return second.at(position); };
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader, thread.id);
    if (events == nullptr) fail(file);
    check(OTF2_Reader_RegisterEvtCallbacks(reader, events, library_->callbacks.get(), &translation), file);
    read_all([&] {
      std::uint64_t count = 0;
      const OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(reader, events, events_at_once, &count);
      if (translation.failure) std::rethrow_exception(translation.failure);
      check(code, file);
      return count;
    });
    check(OTF2_Reader_CloseEvtReader(reader, events), file);
  }
  // Other tools' counts can be wrong; ours are not.
  if (definitions_.format_version && translation.summary.events != thread.declared_events) {
    throw InputError(
        file,
        fmt::format("the file is {}from another job than the rest of the trace: it holds {} events, not {}",
                    translation.summary.events < thread.declared_events ? "truncated, or " : "damaged, or ",
                    translation.summary.events, thread.declared_events));
  }
  translation.finish();
  return translation.summary;
}

void EventReader::read_stream(const Location& stream, const std::function<void(const DeviceWork&)>& take) {
  const auto file = definitions_.file_of(stream, "evt");
  if (stream.declared_events == 0 && !std::filesystem::exists(file)) return;
  InputFile(file).require_whole();
  read_local_definitions(library_->reader.get(), definitions_, stream);
  read_device_work(library_->reader.get(), definitions_, stream, take);
}

}  // namespace mpiwhy::formats::otf2
