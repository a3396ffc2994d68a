#include "interposer/core/ring.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "formats/folder/ownership.hpp"

namespace mpiwhy::interposer {

using journal::Word;

constexpr std::size_t tokens_in_head = sizeof(journal::BlockHead) / sizeof(journal::Token);

Ring::Ring(std::uint32_t words)
    : limit_(words),
      capacity_(words),
      mapped_bytes_(journal::header_bytes + words * sizeof(Word)),
      file_bytes_(mapped_bytes_),
      block_(new journal::Token[tokens_in_head + journal::most_tokens_for(words)]) {
  void* memory = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  use_mapping(memory);
  header_->magic = journal::magic;
  header_->version = journal::version;
  header_->ring_words = words;
}

Ring::~Ring() { munmap(header_, mapped_bytes_); }

void Ring::use_mapping(void* mapping) {
  header_ = static_cast<journal::Header*>(mapping);
  words_ = static_cast<Word*>(mapping) + journal::header_bytes / sizeof(Word);
  move_start(start_);
}

void Ring::move_start(std::uint64_t position) {
  start_ = position;
  origin_ = reinterpret_cast<std::uintptr_t>(words_) - position * sizeof(Word);
}

bool Ring::attach(const std::string& path) {
  if (!file_.open(path.c_str(), O_RDWR | O_CREAT | O_EXCL)) return false;
  // Writing every block reserves it. A store to a hole on a full disk would be a SIGBUS.
  void* mapping = write_at(header_, mapped_bytes_, 0) ? mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                                                             MAP_SHARED, file_.descriptor(), 0)
                                                      : MAP_FAILED;
  if (mapping == MAP_FAILED) {
    const KeepErrno cause;
    file_.close();
    unlink(path.c_str());
    return false;
  }
  formats::folder::mark_alive(file_.descriptor());
  munmap(header_, mapped_bytes_);
  use_mapping(mapping);
  return attached_ = true;
}

void Ring::detach() {
  if (!attached_) return;
  (void)mmap(header_, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  file_.close();
}

bool Ring::flush() {
  const KeepErrno keep;
  const Ticks before = Clock::now();
  failed_ = failed_ || !file_.still_ours() || !write_block();
  if (failed_) {
    limit_ = 0;
    return false;
  }
  move_start(written_);
  limit_ = written_ + capacity_;
  __atomic_store_n(&header_->flushed, written_, __ATOMIC_SEQ_CST);
  // Any more was most likely spent waiting for a core.
  header_->slow_path_ticks += std::min(Clock::now() - before, Clock::from_microseconds(500));
  return true;
}

bool Ring::write_block() {
  if (written_ == start_) return true;
  const journal::BlockHead head = journal::pack({words_, written_ - start_}, &block_[tokens_in_head]);
  std::memcpy(block_.get(), &head, sizeof head);
  const std::size_t bytes = sizeof head + head.tokens * sizeof(journal::Token);
  return write_at(block_.get(), bytes, std::exchange(file_bytes_, file_bytes_ + bytes));
}

bool Ring::write_at(const void* data, std::size_t bytes, std::uint64_t offset) {
  // Passing `ulimit -f` would kill the application with SIGXFSZ.
  if (offset + bytes > file_size_limit()) {
    errno = EFBIG;
    return false;
  }
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t step = pwrite(file_.descriptor(), static_cast<const char*>(data) + done, bytes - done,
                                static_cast<off_t>(offset + done));
    if (step < 0 && errno == EINTR) continue;
    if (step <= 0) return false;
    done += step;
    bytes_written_ += step;
  }
  return true;
}

void Ring::put_parts(journal::Kind kind, std::uint64_t value, std::initializer_list<std::string_view> parts) {
  std::size_t bytes = 0;
  for (const std::string_view part : parts) bytes += part.size();
  const std::size_t words = std::min((bytes + sizeof(Word) - 1) / sizeof(Word), journal::max_body_words);
  if (!has_room(1 + words)) return;
  Word* item = at(written_);
  item[words] = 0;
  item[0] = journal::item_head(kind, words, value);
  char* body = reinterpret_cast<char*>(item + 1);
  std::size_t used = 0;
  for (const std::string_view part : parts) used += part.copy(body + used, words * sizeof(Word) - used);
  publish(written_ + 1 + words);
}

}  // namespace mpiwhy::interposer
