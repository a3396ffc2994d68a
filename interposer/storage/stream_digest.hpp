#pragma once

#include "formats/journal/block_reader.hpp"
#include "formats/journal/digest.hpp"
#include "interposer/storage/journal_file.hpp"

namespace mpiwhy::interposer {

// Reads a journal's stream back, a block at a time, into a digest. Digesting costs nearly as much as
// recording, so it is put off until a journal needs it. For the writer thread.
class StreamDigest {
 public:
  explicit StreamDigest(const JournalFile& file) : file_(file), blocks_(file.header()->stream_begin()) {}

  bool has_all() const { return offset() >= file_.bytes(); }
  // False if the block cannot be read.
  bool take_block();

  formats::journal::Digest& digest() { return digest_; }
  // How far it has come.
  std::uint64_t offset() const { return blocks_.offset(); }
  std::uint64_t position() const { return position_; }
  formats::journal::Ticks time() const { return time_; }

 private:
  const JournalFile& file_;
  formats::journal::Digest digest_;
  formats::journal::BlockReader blocks_;
  std::uint64_t position_ = 0;
  formats::journal::Ticks time_ = 0;
  std::vector<formats::journal::Word> words_;
};

}  // namespace mpiwhy::interposer
