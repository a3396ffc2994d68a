#include "formats/journal/word_stream.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::journal {

WordStream::WordStream(const std::string& path)
    : file_(std::fopen(path.c_str(), "rbe"), &std::fclose), header_(std::make_unique<Header>()) {
  if (!file_) throw InputError(path, std::strerror(errno));
  if (pread(fileno(file_.get()), header_.get(), sizeof(Header), 0) != sizeof(Header))
    throw InputError(path, "the journal ends inside its header");
  const Header& read = *header_;
  if (read.magic != magic) throw InputError(path, "not an mpiwhy journal");
  if (read.version > version)
    throw InputError(path, "journal format " + std::to_string(read.version) + " needs a newer mpiwhy");
  if (read.rank >= read.ranks || read.ranks > max_ranks || read.thread >= max_threads ||
      read.flushed > read.written || read.written - read.flushed > read.ring_words)
    throw InputError(path, "the journal's header is damaged");
}

bool WordStream::refill() {
  constexpr std::uint64_t block_words = 8192;
  const bool in_ring = position_ >= header_->flushed;
  const std::uint64_t wanted =
      truncated_ ? 0 : std::min(block_words, (in_ring ? header_->written : header_->flushed) - position_);
  const std::uint64_t offset = in_ring ? position_ - header_->flushed : header_->ring_words + position_;
  buffer_.resize(wanted);
  next_ = 0;
  if (wanted == 0) {
    buffer_.shrink_to_fit();
    return false;
  }
  const ssize_t bytes = pread(fileno(file_.get()), buffer_.data(), wanted * sizeof(Word),
                              static_cast<off_t>(header_bytes + offset * sizeof(Word)));
  buffer_.resize(std::max<ssize_t>(bytes, 0) / sizeof(Word));
  truncated_ = buffer_.size() < wanted;
  position_ += buffer_.size();
  return !buffer_.empty();
}

}  // namespace mpiwhy::formats::journal
