#include "formats/otf2/events.hpp"

#include <fmt/format.h>

#include "formats/base/input_error.hpp"
#include "formats/otf2/event_translator.hpp"
#include "formats/otf2/library.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

// A location's own definitions hold its id mappings and clock offsets, which the event reader then applies.
void apply_local_definitions(OTF2_Reader* reader, const Definitions& definitions, const Location& thread) {
  const auto file = definitions.file_of(thread, "def");
  // They are optional, but our own archives always have them.
  if (!definitions.format_version && !std::filesystem::exists(file)) return;
  require_whole(file);
  OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader, thread.id);
  if (local == nullptr) fail(file);
  std::uint64_t count = 0;
  check(OTF2_Reader_ReadAllLocalDefinitions(reader, local, &count), file);
  check(OTF2_Reader_CloseDefReader(reader, local), file);
}

}  // namespace

struct EventReader::Library {
  Reader reader;
  std::unique_ptr<OTF2_EvtReaderCallbacks, void (*)(OTF2_EvtReaderCallbacks*)> callbacks{
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete};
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
  }
  check(OTF2_Reader_OpenDefFiles(reader), definitions.anchor);
  check(OTF2_Reader_OpenEvtFiles(reader), definitions.anchor);
  register_translation(library_->callbacks.get());
}

EventReader::~EventReader() = default;

ThreadSummary EventReader::read(Rank rank, const Location& thread, EventSink& sink) {
  const auto file = definitions_.file_of(thread, "evt");
  if (thread.declared_events == 0 && !std::filesystem::exists(file)) return {};
  require_whole(file);
  OTF2_Reader* reader = library_->reader.get();
  apply_local_definitions(reader, definitions_, thread);
  OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader, thread.id);
  if (events == nullptr) fail(file);

  Translation translation{definitions_, rank, sink};
  check(OTF2_Reader_RegisterEvtCallbacks(reader, events, library_->callbacks.get(), &translation), file);
  constexpr std::uint64_t events_at_once = 1U << 18U;
  for (std::uint64_t count = events_at_once; count == events_at_once;) {
    const OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(reader, events, events_at_once, &count);
    if (translation.failure) std::rethrow_exception(translation.failure);
    check(code, file);
    translation.summary.events += count;
    if (on_advance_) on_advance_(count);
  }
  check(OTF2_Reader_CloseEvtReader(reader, events), file);
  // Other tools' counts can be wrong; ours are not.
  if (definitions_.format_version && translation.summary.events < thread.declared_events) {
    throw InputError(file, fmt::format("the file is truncated: it holds {} of {} events",
                                       translation.summary.events, thread.declared_events));
  }
  translation.finish();
  return translation.summary;
}

}  // namespace mpiwhy::formats::otf2
