#include "interposer/storage/journal_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "formats/folder/ownership.hpp"
#include "formats/folder/raw_calls.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

namespace raw = formats::folder::raw;
using formats::journal::Header;
using formats::journal::Word;

// Whether a store to a mapped block that has been written once needs neither space nor a server's consent.
// Elsewhere it can be a SIGBUS in the application: after a quota error or an eviction on Lustre, when another
// host removes the file on NFS, or when the disk is full on Btrfs and ZFS, or when a FUSE server dies.
bool takes_stores_safely(int descriptor) {
  constexpr long xfs = 0x58465342;
  constexpr long safe_types[] = {EXT4_SUPER_MAGIC, xfs, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
  struct statfs file_system {};
  return syscall(SYS_fstatfs, descriptor, &file_system) == 0 &&
         std::ranges::count(safe_types, file_system.f_type) > 0;
}

// The writer thread's descriptors count against `ulimit -n` too. Further journals are opened for each write.
constexpr int most_open_journals = 128;

// Emptying a mapped file, as cp does to one that is in its way, would be a SIGBUS too.
void change_write_permission(int descriptor, bool is_given) {
  struct stat status {};
  if (syscall(SYS_fstat, descriptor, &status) == 0)
    syscall(SYS_fchmod, descriptor, is_given ? status.st_mode | S_IWUSR : status.st_mode & 0444);
}

}  // namespace

bool JournalFile::create(const std::string& path, Keeping keeping, std::span<std::byte> memory) {
  descriptor_ = raw::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL);
  if (descriptor_ < 0) return false;
  // Writing every block reserves it. A store to a hole on a full disk would be a SIGBUS.
  if (!write_at(memory, 0)) {
    const KeepErrno cause;
    discard(path);
    return false;
  }
  formats::folder::mark_alive(descriptor_);
  bytes_ = memory.size();
  const bool maps =
      keeping == Keeping::mapped || (keeping == Keeping::by_file_system && takes_stores_safely(descriptor_));
  void* mapping = maps ? raw::map(memory.size(), descriptor_, MAP_POPULATE) : nullptr;
  is_mapped_ = mapping != nullptr;
  header_ = static_cast<Header*>(is_mapped_ ? mapping : memory.data());
  if (descriptor_ >= most_open_journals) {
    raw::close(std::exchange(descriptor_, -1));
    path_ = path;
  } else if (is_mapped_) {
    change_write_permission(descriptor_, false);
  }
  return true;
}

bool JournalFile::append(std::span<const std::byte> block, std::uint64_t flushed) {
  if (!write_at(block, bytes_)) return false;
  bytes_ += block.size();
  return note_flushed(flushed);
}

bool JournalFile::note_flushed(std::uint64_t flushed) {
  // The file must know that its ring is empty before any newer word is copied there.
  const std::array<std::uint64_t, 2> positions = {flushed, flushed};
  static_assert(offsetof(Header, written) == offsetof(Header, flushed) + sizeof flushed);
  if (!is_mapped_ && !write_at(std::as_bytes(std::span(positions)), offsetof(Header, flushed))) return false;
  __atomic_store_n(&header_->flushed, flushed, __ATOMIC_SEQ_CST);
  return true;
}

bool JournalFile::read_at(std::span<std::byte> bytes, std::uint64_t offset) const {
  const int descriptor = descriptor_ >= 0 ? descriptor_ : raw::open(path_.c_str(), O_RDONLY);
  const long count = syscall(SYS_pread64, descriptor, bytes.data(), bytes.size(), offset);
  if (descriptor != descriptor_) raw::close(descriptor);
  return std::cmp_equal(count, bytes.size());
}

void JournalFile::note_thinned(std::uint64_t pages_bytes) {
  header_->stream_words = header_->flushed;
  header_->stream_end = bytes_;
  __atomic_store_n(&header_->pages_bytes, pages_bytes, __ATOMIC_SEQ_CST);
  save(true);
}

bool JournalFile::end_at(std::uint64_t offset, std::uint64_t position) {
  if (syscall(SYS_ftruncate, descriptor_, offset) != 0) return false;
  bytes_ = offset;
  header_->flushed = header_->written = position;
  header_->pages_bytes = 0;
  save(true);
  return true;
}

// The ring's thread goes on meanwhile, but only adds to the ring: emptying it is the writer thread's work
// too.
void JournalFile::save(bool even_if_idle) {
  if (is_mapped_) return;
  const std::uint64_t written = __atomic_load_n(&header_->written, __ATOMIC_ACQUIRE);
  if (written == saved_position_ && !even_if_idle) return;
  const auto heartbeats = [&] {
    return __atomic_load_n(&header_->process.last_reading.updates, __ATOMIC_SEQ_CST);
  };
  Header copy;
  std::uint64_t seen = 0;
  do {
    seen = heartbeats();
    copy = *header_;
    std::atomic_thread_fence(std::memory_order_acquire);
  } while (seen != heartbeats());
  copy.written = written;
  const auto* ring = reinterpret_cast<const std::byte*>(header_) + formats::journal::header_bytes;
  if (write_at({ring, (written - copy.flushed) * sizeof(Word)}, formats::journal::header_bytes) &&
      write_at(std::as_bytes(std::span(&copy, 1)), 0))
    saved_position_ = written;
}

void JournalFile::close() {
  save(true);
  if (descriptor_ < 0) return;
  if (is_mapped_) change_write_permission(descriptor_, true);
  raw::close(descriptor_);
}

void JournalFile::discard(const std::string& path) const {
  raw::close(descriptor_);
  unlink(path.c_str());
}

// Passing `ulimit -f` only fails, as the writer thread takes no SIGXFSZ.
bool JournalFile::write_at(std::span<const std::byte> bytes, std::uint64_t offset) const {
  const int descriptor = descriptor_ >= 0 ? descriptor_ : raw::open(path_.c_str(), O_WRONLY);
  if (descriptor < 0) return false;
  while (!bytes.empty()) {
    const ssize_t step = syscall(SYS_pwrite64, descriptor, bytes.data(), bytes.size(), offset);
    if (step < 0 && errno == EINTR) continue;
    if (step <= 0) break;
    bytes = bytes.subspan(step);
    offset += step;
  }
  if (descriptor != descriptor_) raw::close(descriptor);
  return bytes.empty();
}

}  // namespace mpiwhy::interposer
