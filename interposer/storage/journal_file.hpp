#pragma once

#include <span>
#include <string>

#include "formats/journal/header.hpp"
#include "interposer/host/options.hpp"

namespace mpiwhy::interposer {

// The file behind a ring. Only the writer thread calls what changes it. What fails gives false, with errno
// set.
//
// The header and the ring are either mapped from the file, and then outlive any kill, or stay in plain memory
// and are copied to it now and then.
class JournalFile {
 public:
  // `memory` is the header and the ring as they are so far.
  bool create(const std::string& path, Keeping keeping, std::span<std::byte> memory);
  // Adds a block, which holds the words up to the position `flushed`.
  bool append(std::span<const std::byte> block, std::uint64_t flushed);
  // The two steps of that, for a long journal.
  bool write_at(std::span<const std::byte> bytes, std::uint64_t offset) const;
  bool note_flushed(std::uint64_t flushed);
  bool read_at(std::span<std::byte> bytes, std::uint64_t offset) const;
  // Ends the stream. The pages' first ledger must be there.
  void note_thinned(std::uint64_t pages_bytes);
  // Drops all after a block, which ends at this offset and position. Nothing may be written afterwards.
  bool end_at(std::uint64_t offset, std::uint64_t position);
  // Brings a copy up to date.
  void save(bool even_if_idle);
  void close();
  void discard(const std::string& path) const;

  std::uint64_t bytes() const { return bytes_; }  // up to the stream's end
  bool is_mapped() const { return is_mapped_; }
  // From `create` on, the ring must use this.
  formats::journal::Header* header() const { return header_; }

 private:
  int descriptor_ = -1;
  std::string path_;  // of one that is not kept open
  bool is_mapped_ = false;
  formats::journal::Header* header_ = nullptr;
  std::uint64_t bytes_ = 0;
  std::uint64_t saved_position_ = 0;
};

}  // namespace mpiwhy::interposer
