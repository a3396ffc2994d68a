#include "interposer/storage/ring.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace mpiwhy::interposer {

using journal::Word;

constexpr std::size_t tokens_in_head = sizeof(journal::BlockHead) / sizeof(journal::Token);

Ring::Ring(std::uint32_t words, WriterThread& writer)
    : limit_(words),
      capacity_(words),
      mapped_bytes_(journal::header_bytes + words * sizeof(Word)),
      writer_(writer),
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

bool Ring::have_done(std::function<bool()> task) {
  if (is_lent_) return task();
  return writer_.prepare(request_, std::move(task)) && await_writer();
}

void Ring::ask(std::function<bool()> task) {
  is_asking_ = writer_.prepare(request_, std::move(task));
  finish_flush();
}

bool Ring::lend(std::function<bool()> task) {
  if (!attached_ || !writer_.prepare(request_, std::move(task))) return false;
  is_lent_ = is_asking_ = true;
  finish_flush();
  return true;
}

bool Ring::await_writer() {
  const bool done = writer_.await(request_, delay_);
  header_->storage_wait_ns = delay_.storage_ns;
  return done;
}

bool Ring::attach(const std::string& path, Keeping keeping) {
  const auto create = [this, path, keeping] {
    if (!file_.create(path, keeping, {reinterpret_cast<std::byte*>(header_), mapped_bytes_})) return false;
    // The merge would wait for a rank that has a journal.
    given_up_ ? file_.discard(path) : writer_.keep(file_);
    return true;
  };
  if (!have_done(create)) {
    given_up_ = failed_ = true;
    return false;
  }
  if (file_.is_mapped()) munmap(header_, mapped_bytes_);
  use_mapping(file_.header());
  header_->storage_wait_ns = delay_.storage_ns;
  return attached_ = true;
}

bool Ring::close() {
  if (!attached_) return !given_up_;
  finish_flush();
  const auto close_file = [this] {
    writer_.close(file_);
    writer_.withdraw(request_);
    return true;
  };
  return have_done(close_file);
}

void Ring::detach() {
  if (attached_ && file_.is_mapped())
    (void)mmap(header_, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
               0);
}

std::optional<Cut> Ring::give_back() {
  failed_ = true;
  limit_ = 0;
  // A task that gets no answer may still run later.
  const auto cut = std::make_shared<std::optional<Cut>>();
  const auto task = [this, cut] {
    return (*cut = cut_short(file_, {words_, written_ - start_}, pages_.get())).has_value();
  };
  return header_->keep == 0 && have_done(task) ? std::move(*cut) : std::nullopt;
}

void Ring::shrink_to(std::uint32_t words) {
  if (written_ > words / 2 || words > capacity_) return;
  limit_ = header_->ring_words = capacity_ = words;
  mapped_bytes_ = journal::header_bytes + words * sizeof(Word);
}

void Ring::keep_within(std::uint64_t bytes, const journal::ClockReading& first) {
  header_->keep = bytes;
  pages_ = std::make_unique<journal::PageWriter>(journal::LongLayout(*header_), first);
}

// In step with what is added, so that no flush takes long. If the stream cannot be read, it is never thinned.
void Ring::digest_more() {
  constexpr std::uint64_t for_each_new_word = 8;
  if (!stream_) stream_ = std::make_unique<StreamDigest>(file_);
  const std::uint64_t goal = stream_->position() + for_each_new_word * (written_ - start_);
  while (stream_->position() < goal && !stream_->has_all() && stream_->take_block()) {
  }
}

bool Ring::thin(std::uint64_t bytes, const journal::ClockReading& first) {
  auto pages = std::make_unique<journal::PageWriter>(journal::LongLayout(file_.bytes(), bytes), first,
                                                     stream_->digest());
  if (!pages->add({}, start_, Clock::reading(), page_output())) return false;
  file_.note_thinned(bytes);
  pages_ = std::move(pages);
  stream_.reset();
  return true;
}

journal::PageWriter::Write Ring::page_output() {
  return [this](std::span<const Word> words, std::uint64_t offset) {
    return file_.write_at(std::as_bytes(words), offset);
  };
}

std::function<bool()> Ring::packing_task() {
  const journal::BlockHead head =
      journal::pack({words_, written_ - start_}, &block_[tokens_in_head], last_enters_);
  std::memcpy(block_.get(), &head, sizeof head);
  return [this, tokens = tokens_in_head + head.tokens] {
    if (!file_.append(std::as_bytes(std::span(block_.get(), tokens)), written_)) return false;
    if (is_preparing_) digest_more();
    return true;
  };
}

// The digest allocates memory, which the application's thread must not while it takes signals.
std::function<bool()> Ring::paging_task() {
  return [this] {
    const bool added = pages_->add({words_, written_ - start_}, written_, Clock::reading(), page_output());
    outgrown_ = !added && pages_->is_nearly_full();
    return added && file_.note_flushed(written_);
  };
}

// Signals stay open. Blocked, they would go to another thread, whose handler may not expect that.
bool Ring::flush() {
  seal();
  failed_ = failed_ || !attached_;
  if (!failed_ && written_ != start_ && is_lent_) {
    note_flush((pages_ ? paging_task() : packing_task())());
  } else if (!failed_ && written_ != start_) {
    const KeepErrno keep;
    const Ticks before = Clock::now();
    const std::int64_t working_ns = delay_.working_ns;
    flushing_ = writer_.prepare(request_, pages_ ? paging_task() : packing_task());
    failed_ = !flushing_;
    finish_flush();
    // Any more was spent waiting for a core or for the storage.
    header_->slow_path_ticks += std::min(
        Clock::now() - before, Clock::from_microseconds(500 + (delay_.working_ns - working_ns) / 1000));
  }
  if (failed_) limit_ = 0;
  return !failed_;
}

void Ring::note_flush(bool succeeded) {
  failed_ = !succeeded;
  error_ = errno;
  if (!failed_) move_start(written_);
  limit_ = failed_ ? 0 : written_ + capacity_;
}

void Ring::finish_flush() {
  if (is_asking_) {
    const KeepErrno keep;
    if (await_writer() || errno != ETIMEDOUT) is_lent_ = false;
    is_asking_ = false;
  }
  if (!flushing_) return;
  note_flush(await_writer());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  flushing_ = false;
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
