#include "formats/convert/events/archive_writer.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "formats/archive/library_errors.hpp"
#include "formats/archive/names.hpp"
#include "formats/base/input_error.hpp"
#include "formats/convert/events/event_file.hpp"

namespace mpiwhy::formats::convert {
namespace {

constexpr OTF2_FlushCallbacks always_flush = {
    .otf2_pre_flush = [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType {
      return OTF2_FLUSH;
    }};

// Refusing a second chunk makes the library write out the first.
constexpr OTF2_MemoryCallbacks one_chunk = {
    .otf2_allocate = [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t bytes) -> void* {
      return *chunk ? nullptr : *chunk = std::malloc(bytes);
    },
    .otf2_free_all = [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk,
                        bool) { std::free(std::exchange(*chunk, nullptr)); }};

// The library leaves the anchor to rank 0, so a part poses as rank 1 of 2 and hears "success" from it.
constexpr auto second_of_two = [] {
  constexpr auto succeed = [](auto...) { return OTF2_CALLBACK_SUCCESS; };
  OTF2_CollectiveCallbacks callbacks{};
  callbacks.otf2_get_size = [](void*, OTF2_CollectiveContext*, std::uint32_t* size) {
    *size = 2;
    return OTF2_CALLBACK_SUCCESS;
  };
  callbacks.otf2_get_rank = [](void*, OTF2_CollectiveContext*, std::uint32_t* rank) {
    *rank = 1;
    return OTF2_CALLBACK_SUCCESS;
  };
  callbacks.otf2_barrier = succeed;
  callbacks.otf2_bcast = [](void*, OTF2_CollectiveContext*, void* data, std::uint32_t, OTF2_Type type,
                            std::uint32_t) {
    std::memset(data, OTF2_SUCCESS, type == OTF2_TYPE_INT64 || type == OTF2_TYPE_UINT64 ? 8 : 4);
    return OTF2_CALLBACK_SUCCESS;
  };
  callbacks.otf2_gather = succeed;
  callbacks.otf2_gatherv = succeed;
  callbacks.otf2_scatter = succeed;
  callbacks.otf2_scatterv = succeed;
  return callbacks;
}();

}  // namespace

ArchiveWriter::ArchiveWriter(std::string folder, Share share, std::uint64_t largest_definition_bytes)
    : folder_(std::move(folder)), share_(share) {
  expect_library_error();
  const std::uint64_t definition_chunk = std::clamp<std::uint64_t>(std::bit_ceil(largest_definition_bytes),
                                                                   OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  archive_ = check(OTF2_Archive_Open(folder_.c_str(), archive::anchor_name, OTF2_FILEMODE_WRITE,
                                     EventFile::chunk_bytes, definition_chunk, OTF2_SUBSTRATE_POSIX,
                                     OTF2_COMPRESSION_NONE));
  check(OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive_, &one_chunk, nullptr));
  check(share_ == Share::head
            ? OTF2_Archive_SetSerialCollectiveCallbacks(archive_)
            : OTF2_Archive_SetCollectiveCallbacks(archive_, &second_of_two, nullptr, nullptr, nullptr));
}

// After a failed write the library has freed a buffer that closing would free again, so the archive is
// leaked.
ArchiveWriter::~ArchiveWriter() {
  if (archive_ && !failed_ && first_library_error.code == OTF2_SUCCESS) OTF2_Archive_Close(archive_);
}

void ArchiveWriter::close() {
  check(first_library_error.code);
  check(OTF2_Archive_Close(std::exchange(archive_, nullptr)));
  check(first_library_error.code);  // not every failure reaches a return value
}

void ArchiveWriter::fail() const {
  failed_ = true;
  throw InputError(folder_, std::string("cannot write the archive: ") +
                                OTF2_Error_GetDescription(first_library_error.code));
}

}  // namespace mpiwhy::formats::convert
