#include "interposer/storage/stream_digest.hpp"

namespace mpiwhy::interposer {

bool StreamDigest::take_block() {
  const auto read_at = [this](std::span<std::byte> bytes, std::uint64_t offset) {
    return file_.read_at(bytes, offset);
  };
  if (!blocks_.read(read_at, UINT64_MAX, words_)) return false;
  for (const formats::journal::Stretch& stretch : digest_.add(words_, UINT64_MAX)) time_ = stretch.end;
  position_ += words_.size();
  return true;
}

}  // namespace mpiwhy::interposer
