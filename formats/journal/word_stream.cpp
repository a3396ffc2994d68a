#include "formats/journal/word_stream.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::journal {

namespace {

bool has_sound_positions(const Header& header) {
  return header.flushed <= header.written && header.written - header.flushed <= header.ring_words &&
         (!header.is_thinned() || (header.keep == 0 && header.stream_words <= header.flushed));
}

// Format 2 had only plain journals, and format 3 only long ones.
bool fits_its_version(const Header& header) {
  return header.version > 3 || ((header.version == 3) == (header.keep != 0) && !header.is_thinned());
}

std::uint64_t words_in_stream(const Header& header) {
  return header.is_thinned() ? header.stream_words : header.keep != 0 ? 0 : header.flushed;
}

std::unique_ptr<std::FILE, int (*)(std::FILE*)> open_to_read(const std::string& path) {
  return {std::fopen(path.c_str(), "rbe"), &std::fclose};
}

}  // namespace

WordStream::WordStream(const std::string& path)
    : path_(path), file_(open_to_read(path)), header_(std::make_unique<Header>()) {
  if (!file_) throw InputError(path, std::strerror(errno));
  if (read_bytes(header_.get(), sizeof(Header), 0) != sizeof(Header))
    throw InputError(path, "the journal ends inside its header");
  const Header& found = *header_;
  if (found.magic != magic) throw InputError(path, "not an mpiwhy journal");
  if (found.version > version)
    throw InputError(path, "journal format " + std::to_string(found.version) + " needs a newer mpiwhy");
  if (found.version < first_released_version)
    throw InputError(
        path, "journal format " + std::to_string(found.version) + " was never released, and cannot be read");
  if (found.rank >= found.ranks || found.ranks > max_ranks || found.thread >= max_threads ||
      found.ring_words > max_block_words || !has_sound_positions(found) || !fits_its_version(found))
    throw InputError(path, "the journal's header is damaged");
  blocks_ = BlockReader(found.stream_begin());
  // An open file outlasts its removal. But a rank may have more threads than we may have open files.
  constexpr std::uint32_t most_kept_open = 16;
  if (found.thread >= most_kept_open) file_.reset();
}

std::size_t WordStream::read_bytes(void* into, std::size_t bytes, std::uint64_t offset) const {
  const auto reopened = file_ ? decltype(file_)(nullptr, nullptr) : open_to_read(path_);
  std::FILE* file = file_ ? file_.get() : reopened.get();
  if (!file) throw InputError(path_, std::strerror(errno));
  return std::max<ssize_t>(pread(fileno(file), into, bytes, static_cast<off_t>(offset)), 0);
}

bool WordStream::read_block() {
  const auto read_at = [this](std::span<std::byte> bytes, std::uint64_t offset) {
    return read_bytes(bytes.data(), bytes.size(), offset) == bytes.size();
  };
  return blocks_.read(read_at, words_in_stream(*header_) - position_, buffer_);
}

// A flush overwrites the ring, so one that came while it was read means another try.
void WordStream::take_snapshot() {
  constexpr int most_tries = 100;
  const Read read_words = [this](std::uint64_t count, std::uint64_t offset) {
    std::vector<Word> words(count);
    words.resize(read_bytes(words.data(), count * sizeof(Word), offset) / sizeof(Word));
    return words;
  };
  const auto latest = std::make_unique<Header>(*header_);
  std::vector<Word> ledger;
  for (int tries = 0; tries < most_tries && !rest_; ++tries) {
    if (tries > 0 && read_bytes(latest.get(), sizeof(Header), 0) != sizeof(Header)) break;
    if (!has_sound_positions(*latest) || latest->ring_words != header_->ring_words) continue;
    *header_ = *latest;
    rest_ = read_words(header_->written - header_->flushed, header_bytes);
    if (header_->has_pages()) ledger = read_ledger(*header_, read_words);
    if (read_words(1, offsetof(Header, flushed)) != std::vector{header_->flushed}) rest_.reset();
  }
  if (!rest_) rest_.emplace();
  is_rest_whole_ = rest_->size() == header_->written - header_->flushed;
  if (!header_->has_pages()) return;
  KeptWords kept = read_pages(*header_, ledger, *rest_, read_words);
  is_rest_whole_ = is_rest_whole_ && !kept.damaged;
  rest_ = std::move(kept.words);
  totals_ = std::move(kept.totals);
  read_as_long();
}

// False if that leaves no word for now.
bool WordStream::digest_buffer(bool is_last) {
  const std::vector<Stretch> stretches = digest_->add(buffer_, UINT64_MAX, is_last);
  buffer_.clear();
  for (const Stretch& stretch : stretches)
    buffer_.insert(buffer_.end(), stretch.words.begin(), stretch.words.end());
  return !buffer_.empty();
}

bool WordStream::refill() {
  next_ = 0;
  if (!rest_) take_snapshot();
  while (!truncated_ && position_ < words_in_stream(*header_)) {
    truncated_ = !read_block();
    position_ += buffer_.size();
    if (!truncated_ && (!digest_ || digest_buffer(false))) return true;
  }
  blocks_ = BlockReader();  // frees its memory
  buffer_ = std::exchange(*rest_, {});
  if (truncated_) buffer_.clear();
  truncated_ = truncated_ || !is_rest_whole_;
  position_ = header_->written;
  // Pages have been through the recorder's digest.
  if (digest_ && !header_->has_pages()) digest_buffer(true);
  if (digest_ && totals_.empty()) totals_ = digest_->totals();
  digest_.reset();
  return !buffer_.empty();
}

}  // namespace mpiwhy::formats::journal
