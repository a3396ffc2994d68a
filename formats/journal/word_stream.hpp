#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/journal/block_reader.hpp"
#include "formats/journal/pages.hpp"

namespace mpiwhy::formats::journal {

// A journal file's header, and its words in the order they were written. The journal may still be growing:
// the words are those that it had when the first was asked for. Memory use does not grow with the length of
// the run.
class WordStream {
 public:
  // Throws InputError if the file has no usable header.
  explicit WordStream(const std::string& path);

  const Header& header() const { return *header_; }
  // Before any word is taken: gives them as a long journal has them, whatever kind this is.
  void read_as_long() { digest_.emplace(); }
  bool at_end() { return next_ == buffer_.size() && !refill(); }
  bool nothing_left() const { return next_ == buffer_.size() && position_ == header_->written; }
  Word take() { return buffer_[next_++]; }  // only when not at the end
  // What can be taken without reading; may be empty before the end.
  std::span<const Word> at_hand() const { return std::span(buffer_).subspan(next_); }
  void skip(std::size_t words) { next_ += words; }
  bool truncated() const { return truncated_; }
  // Of a long journal that has been read, by site: all calls that returned, also those in its gaps.
  const std::vector<SiteTotal>& totals() const { return totals_; }

 private:
  void take_snapshot();
  bool refill();
  bool digest_buffer(bool is_last);
  bool read_block();
  std::size_t read_bytes(void* into, std::size_t bytes, std::uint64_t offset) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<Header> header_;
  std::vector<Word> buffer_;
  BlockReader blocks_;
  std::size_t next_ = 0;
  std::optional<std::vector<Word>> rest_;  // all that follows the stream
  bool is_rest_whole_ = true;
  std::optional<Digest> digest_;
  std::vector<SiteTotal> totals_;
  std::uint64_t position_ = 0;  // of the word after the buffer
  bool truncated_ = false;
};

}  // namespace mpiwhy::formats::journal
