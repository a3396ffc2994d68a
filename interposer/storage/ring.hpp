#pragma once

#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "formats/journal/items.hpp"
#include "formats/journal/packing.hpp"
#include "formats/journal/pages.hpp"
#include "interposer/host/clock.hpp"
#include "interposer/host/system.hpp"
#include "interposer/storage/stream_digest.hpp"
#include "interposer/storage/truncation.hpp"
#include "interposer/storage/writer_thread.hpp"

namespace mpiwhy::interposer {

inline constexpr std::uint32_t small_ring_words = 8192;

// The writing end of one thread's journal. It starts in plain memory, because the rank is not known before
// MPI_Init. Every item is published with one store, so a kill leaves whole items only.
class Ring {
 public:
  Ring(std::uint32_t words, WriterThread& writer);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  // Before it is attached: makes the journal a long one, of at most this size.
  void keep_within(std::uint64_t bytes, const journal::ClockReading& first);
  // From now on each flush also digests a part of the stream, until it can be thinned.
  void prepare_to_thin() { is_preparing_ = true; }
  // Just after a flush.
  bool can_thin() const { return !pages_ && written_ == start_ && stream_ && stream_->has_all(); }
  // For a task. Keeps the stream, and goes on in pages of this size.
  bool thin(std::uint64_t bytes, const journal::ClockReading& first);
  // Before it is attached. It stays as it is if it holds too much already.
  void shrink_to(std::uint32_t words);
  void wait_patiently() { request_.is_patient = true; }
  // Call the next four undisturbed. This moves into a new file; false, with errno set, if it cannot.
  bool attach(const std::string& path, Keeping keeping);
  // False if the writer thread may still use the ring, which must then live on.
  bool close();
  // Lets go of a closed file, even if the owning thread is still writing; what it writes from now on is lost.
  void detach();
  // Has the writer thread run a task, and notes what that cost the ring's thread.
  bool have_done(std::function<bool()> task);
  // Takes nothing more, and gives most of the file back. Call it undisturbed.
  std::optional<Cut> give_back();
  // Empties the ring into the file. After one failure, nothing more is taken.
  [[gnu::cold]] bool flush();
  // These two leave signals open, so the task must be small enough to need no memory. The second lets it use
  // the ring, and is false if the writer thread is not to be had.
  void ask(std::function<bool()> task);
  bool lend(std::function<bool()> task);
  // Completes a flush, or either of those, that a signal handler has interrupted for good.
  void finish_flush();

  journal::Header& header() { return *header_; }
  std::size_t bytes() const { return mapped_bytes_; }
  bool attached() const { return attached_; }
  bool failed() const { return failed_; }
  // Between calls, that is for good: the writer thread has not answered.
  bool is_lent() const { return is_lent_; }
  bool found_no_room() const { return error_ == EDQUOT || error_ == ENOSPC; }
  journal::Stop failure() const { return outgrown_ ? journal::Stop::max_size : journal::Stop::write_error; }
  bool has_pages() const { return pages_ != nullptr; }
  bool is_nearly_full() const { return pages_ && !failed_ && pages_->is_nearly_full(); }
  std::uint64_t written() const { return written_; }
  std::uint64_t flushed() const { return header_->flushed; }
  // An item may be changed in place until a flush, or until this.
  void seal() { sealed_ = written_; }
  bool can_change(std::uint64_t position) const { return position >= sealed_; }
  const Delay& delay() const { return delay_; }
  journal::Word* at(std::uint64_t position) {
    return reinterpret_cast<journal::Word*>(origin_ + position * sizeof(journal::Word));
  }

  template <class Body>
  Body& body_at(std::uint64_t position) {
    return *reinterpret_cast<Body*>(at(position + 1));
  }

  [[gnu::always_inline]] void put(journal::Word head) {
    const std::uint64_t position = written_;
    if (!has_room(1)) return;
    *at(position) = head;
    __builtin_prefetch(at(position + 32), 1);
    publish(position + 1);
  }

  template <class Body>
  [[gnu::always_inline]] void put(journal::Kind kind, std::uint64_t value, const Body& body) {
    static_assert(sizeof body % sizeof(journal::Word) == 0);
    constexpr std::size_t bytes = sizeof body;
    constexpr std::size_t words = bytes / sizeof(journal::Word);
    const std::uint64_t position = written_;
    if (!has_room(1 + words)) return;
    journal::Word* item = at(position);
    item[0] = journal::item_head(kind, words, value);
    new (item + 1) Body(body);  // field by field: a memcpy would stall on the stores that made the body
    publish(position + 1 + words);
  }

  // An item of varying length; what does not fit in an item is cut off.
  void put_parts(journal::Kind kind, std::uint64_t value, std::initializer_list<std::string_view> parts);
  void put_texts(journal::Kind kind, std::uint64_t value, std::string_view first, std::string_view second) {
    using namespace std::string_view_literals;
    put_parts(kind, value, {first, "\0"sv, second});
  }

 private:
  bool has_room(std::size_t words) { return __builtin_expect(written_ + words <= limit_, 1) || flush(); }
  void publish(std::uint64_t position) {
    written_ = position;
    __atomic_store_n(&header_->written, position, __ATOMIC_RELEASE);
  }

  std::function<bool()> packing_task();
  std::function<bool()> paging_task();
  void digest_more();
  journal::PageWriter::Write page_output();
  bool await_writer();
  void note_flush(bool succeeded);
  void move_start(std::uint64_t position);
  void use_mapping(void* mapping);

  journal::Header* header_ = nullptr;
  journal::Word* words_ = nullptr;
  std::uint64_t start_ = 0;    // position of the ring's first word
  std::uintptr_t origin_ = 0;  // where position 0 would be
  std::uint64_t written_ = 0;
  std::uint64_t limit_;
  std::uint64_t sealed_ = 1;  // so that position 0 can stand for none
  std::uint32_t capacity_;
  std::size_t mapped_bytes_;

  bool attached_ = false;
  bool failed_ = false;
  int error_ = 0;  // of the last flush
  WriterThread& writer_;
  JournalFile file_;
  Request request_;
  Delay delay_;
  bool flushing_ = false;
  bool is_asking_ = false;
  std::atomic<bool> is_lent_ = false;
  std::atomic<bool> given_up_ = false;
  std::atomic<bool> outgrown_ = false;
  std::unique_ptr<journal::Token[]> block_;
  journal::LastEnters last_enters_;
  bool is_preparing_ = false;
  // The writer thread works on these.
  std::unique_ptr<StreamDigest> stream_;
  std::unique_ptr<journal::PageWriter> pages_;
};

template <class Value>
std::string_view bytes_of(const Value* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Value)};
}

}  // namespace mpiwhy::interposer
