#include "interposer/storage/stream_digest.hpp"

namespace mpiwhy::interposer {

bool StreamDigest::take_block() {
  namespace journal = formats::journal;
  journal::BlockHead head{};
  if (!file_.read_at(std::as_writable_bytes(std::span(&head, 1)), offset_) || head.words == 0 ||
      head.words > journal::max_block_words || head.tokens > journal::most_tokens_for(head.words))
    return false;
  tokens_.resize(head.tokens);
  words_.resize(head.words);
  if (!file_.read_at(std::as_writable_bytes(std::span(tokens_)), offset_ + sizeof head) ||
      !journal::unpack(head, tokens_, words_))
    return false;
  for (const journal::Stretch& stretch : digest_.add(words_, UINT64_MAX)) time_ = stretch.end;
  offset_ += sizeof head + tokens_.size() * sizeof(journal::Token);
  position_ += words_.size();
  return true;
}

}  // namespace mpiwhy::interposer
