#pragma once

#include <span>
#include <vector>

#include "formats/journal/packing.hpp"

namespace mpiwhy::formats::journal {

// Unpacks a journal's stream, a block at a time.
class BlockReader {
 public:
  explicit BlockReader(std::uint64_t offset = 0) : offset_(offset) {}

  // `read_at(bytes, offset)` says whether it filled them. False, with no words, if the block is not whole.
  template <class ReadAt>
  bool read(const ReadAt& read_at, std::uint64_t most_words, std::vector<Word>& words) {
    BlockHead head{};
    // Blocks that a crashed host never wrote read as zeros.
    if (read_at(std::as_writable_bytes(std::span(&head, 1)), offset_) && head.words > 0 &&
        head.words <= std::min(max_block_words, most_words) && head.tokens <= most_tokens_for(head.words)) {
      tokens_.resize(head.tokens);
      words.resize(head.words);
      const auto bytes = std::as_writable_bytes(std::span(tokens_));
      if (read_at(bytes, offset_ + sizeof head) && unpack(head, tokens_, words)) {
        offset_ += sizeof head + bytes.size();
        return true;
      }
    }
    words.clear();
    return false;
  }

  // Of the next block.
  std::uint64_t offset() const { return offset_; }

 private:
  std::uint64_t offset_;
  std::vector<Token> tokens_;
};

}  // namespace mpiwhy::formats::journal
