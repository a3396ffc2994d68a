#include "tests/synthetic/trace.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace mpiwhy::synthetic {

void require(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS) throw std::runtime_error(OTF2_Error_GetDescription(code));
}

Trace::Trace(const std::filesystem::path& folder, std::vector<std::uint32_t> hosts, Origin origin)
    : hosts_(std::move(hosts)), properties_(hosts_.size()) {
  // The group of all ranks must fit in one chunk.
  const std::uint64_t definition_chunk = std::max<std::uint64_t>(OTF2_CHUNK_SIZE_MIN, 10 * hosts_.size());
  archive_.reset(OTF2_Archive_Open(folder.c_str(), formats::archive::anchor_name, OTF2_FILEMODE_WRITE,
                                   OTF2_CHUNK_SIZE_MIN, definition_chunk, OTF2_SUBSTRATE_POSIX,
                                   OTF2_COMPRESSION_NONE));
  static constexpr OTF2_FlushCallbacks always_flush = {
      [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
      nullptr};
  require(OTF2_Archive_SetFlushCallbacks(archive_.get(), &always_flush, nullptr));
  require(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
  require(OTF2_Archive_OpenEvtFiles(archive_.get()));
  require(OTF2_Archive_OpenDefFiles(archive_.get()));
  for (std::uint32_t host = 0; host <= std::ranges::max(hosts_); ++host)
    host_names_.push_back("node" + std::to_string(host));
  for (Rank rank = 0; rank < hosts_.size(); ++rank) locations_.push_back({rank});
  std::vector<std::uint64_t> all(hosts_.size());
  std::iota(all.begin(), all.end(), 0);
  communicator(all);
  if (origin == Origin::other_tool) return;
  require(OTF2_Archive_SetProperty(archive_.get(), formats::archive::version_property,
                                   std::to_string(formats::archive::version).c_str(), true));
  set_property(formats::archive::property::ending, "finalized");
}

void Trace::set_property(Rank rank, std::string_view name, std::string_view value) {
  properties_.at(rank)[std::string(name)] = value;
}

void Trace::set_property(std::string_view name, std::string_view value) {
  for (Rank rank = 0; rank < hosts_.size(); ++rank) set_property(rank, name, value);
}

Communicator Trace::communicator(const std::vector<std::uint64_t>& world_ranks) {
  communicators_.emplace_back().push_back(world_ranks);
  return communicators_.size() - 1;
}

Communicator Trace::inter_communicator(const std::vector<std::uint64_t>& first,
                                       const std::vector<std::uint64_t>& second) {
  communicators_.push_back({first, second});
  return communicators_.size() - 1;
}

ThreadWriter& Trace::thread(Rank rank) {
  end_thread();
  writers_location_ = locations_.at(rank).events ? locations_.size() : rank;
  if (writers_location_ != rank) locations_.push_back({rank});
  writer_.reset(new ThreadWriter(*this, OTF2_Archive_GetEvtWriter(archive_.get(), writers_location_)));
  return *writer_;
}

ThreadWriter& Trace::stream(Rank rank, const std::string& name, std::optional<std::uint32_t> device) {
  ThreadWriter& writer = thread(rank);
  if (writers_location_ == rank) throw std::logic_error("write the rank's main thread first");
  locations_.back() = {rank, std::nullopt, name, device};
  return writer;
}

void Trace::end_thread() {
  if (!writer_) return;
  require(
      OTF2_EvtWriter_GetNumberOfEvents(writer_->events_, &locations_[writers_location_].events.emplace()));
  require(OTF2_Archive_CloseEvtWriter(archive_.get(), writer_->events_));
  require(OTF2_Archive_CloseDefWriter(archive_.get(),
                                      OTF2_Archive_GetDefWriter(archive_.get(), writers_location_)));
  writer_.reset();
}

std::uint64_t Trace::finish() {
  end_thread();
  for (Rank rank = 0; rank < hosts_.size(); ++rank) {
    if (!locations_[rank].events) thread(rank);
  }
  end_thread();
  require(OTF2_Archive_CloseEvtFiles(archive_.get()));
  require(OTF2_Archive_CloseDefFiles(archive_.get()));
  write_definitions();
  require(OTF2_Archive_Close(archive_.release()));
  std::uint64_t events = 0;
  for (const Location& location : locations_) events += location.events.value_or(0);
  return events;
}

std::uint32_t Trace::id_in(Names& names, std::string_view name) {
  const auto known = names.find(name);
  return known != names.end() ? known->second : names.emplace(name, names.size()).first->second;
}

std::uint32_t Trace::site_id(const Stack& stack) {
  std::uint32_t site = OTF2_UNDEFINED_CALLING_CONTEXT;
  for (std::size_t depth = stack.size(); depth-- > 0;) {
    const auto& frame = stack[depth];
    const std::uint32_t region = id_in(regions_, frame.caller);
    library_of_region_[region] = frame.library;
    site = sites_.try_emplace({region, frame.file, frame.line, site}, sites_.size()).first->second;
  }
  return site;
}

}  // namespace mpiwhy::synthetic
