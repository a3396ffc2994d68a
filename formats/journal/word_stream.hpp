#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/journal/packing.hpp"

namespace mpiwhy::formats::journal {

// A journal file's header, and its words in the order they were written. Memory use is constant.
class WordStream {
 public:
  // Throws InputError if the file has no usable header.
  explicit WordStream(const std::string& path);

  const Header& header() const { return *header_; }
  bool at_end() { return next_ == buffer_.size() && !refill(); }
  bool nothing_left() const { return next_ == buffer_.size() && position_ == header_->written; }
  Word take() { return buffer_[next_++]; }  // only when not at the end
  // What can be taken without reading; may be empty before the end.
  std::span<const Word> at_hand() const { return std::span(buffer_).subspan(next_); }
  void skip(std::size_t words) { next_ += words; }
  bool truncated() const { return truncated_; }

 private:
  bool refill();
  template <class Element>
  bool read(std::vector<Element>& elements, std::size_t count, std::uint64_t& offset);
  bool read_block();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<Header> header_;
  std::vector<Word> buffer_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::uint64_t ring_offset_ = header_bytes;
  std::uint64_t stream_offset_ = 0;
  std::uint64_t position_ = 0;  // of the word after the buffer
  bool truncated_ = false;
};

}  // namespace mpiwhy::formats::journal
