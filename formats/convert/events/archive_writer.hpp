#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <string>

namespace mpiwhy::formats::convert {

// Ids that are the same in every rank and in the archive.
enum Attribute : OTF2_AttributeRef {
  call_site_id,
  folded_calls_id,
  folded_ticks_id,
  unfinished_id,
  abandoned_id,
  handshake_id,
  collective_number_id,
  first_inspection_id
};

// The classes of the scheduler's samples follow it.
inline constexpr OTF2_MetricRef code_metric = 0;

constexpr OTF2_LocationRef location_id(std::uint32_t rank, std::uint32_t thread) {
  return std::uint64_t{thread} << 32 | rank;
}

// An OTF2 archive open for writing, with one chunk of memory for each file.
class ArchiveWriter {
 public:
  // A part writes locations' definitions into FOLDER/traces, which must exist. The head writes the anchor and
  // the global definitions. No process talks to another, so any number of parts can run at once.
  enum class Share { part, head };

  ArchiveWriter(std::string folder, Share share, std::uint64_t largest_definition_bytes = 0);
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;
  ~ArchiveWriter();

  OTF2_Archive* get() const { return archive_; }
  // Only this shows that everything was written.
  void close();

  // Both throw InputError with the library's explanation.
  void check(OTF2_ErrorCode code) const {
    if (code != OTF2_SUCCESS) fail();
  }
  template <class Writer>
  Writer* check(Writer* writer) const {
    if (!writer) fail();
    return writer;
  }

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  Share share_;
  OTF2_Archive* archive_ = nullptr;
  mutable bool failed_ = false;
};

}  // namespace mpiwhy::formats::convert
