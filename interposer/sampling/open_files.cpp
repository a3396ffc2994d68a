#include "interposer/sampling/open_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "formats/secrets/samples.hpp"
#include "interposer/host/system.hpp"

namespace mpiwhy::interposer {
namespace {

std::string link_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

bool may_hold_data(std::string_view path) {
  return path.starts_with('/') && !path.starts_with("/proc/") && !path.starts_with("/sys/") &&
         (!path.starts_with("/dev/") || path.starts_with("/dev/shm/"));
}

}  // namespace

void OpenFiles::note_system_call(std::uint64_t argument, std::int64_t ns) {
  constexpr std::uint64_t most_descriptors = 1 << 16;
  if (argument >= most_descriptors) return;
  system_call_ns_[static_cast<int>(argument)] += ns;
}

// As this host last knew them. stat() would send the file's data to an NFS server first.
void OpenFiles::read_size_and_time(const std::string& path, File& file) {
  struct statx status {};
  waited_ns_ -= read_nanoseconds(CLOCK_MONOTONIC);
  if (const Permit allowed = permit(ability::file_sizes))
    syscall(SYS_statx, AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_SIZE | STATX_MTIME, &status);
  waited_ns_ += read_nanoseconds(CLOCK_MONOTONIC);
  file.size = static_cast<std::int64_t>(status.stx_size);
  file.changed_ns = status.stx_mtime.tv_sec * 1'000'000'000 + status.stx_mtime.tv_nsec;
}

std::optional<OpenFiles::File> OpenFiles::data_file_at(int descriptor, std::string path) {
  constexpr std::string_view unlinked = " (deleted)";
  File file{std::move(path)};
  if (file.path.ends_with(unlinked)) file.path.resize(file.path.size() - unlinked.size());
  const std::string info = read_file("/proc/self/fdinfo/" + std::to_string(descriptor), 64);
  const long flags = std::strtol(text_after(info, "flags").c_str(), nullptr, 8);
  // A folder's position is no count of bytes. An appending one's may follow other processes' writes.
  if (info.empty() || (flags & O_DIRECTORY) != 0) return std::nullopt;
  file.reads = (flags & O_ACCMODE) != O_WRONLY;
  file.writes = (flags & O_ACCMODE) != O_RDONLY;
  file.position = (flags & O_APPEND) != 0 ? 0 : to_number(text_after(info, "pos"));
  if (file.writes) read_size_and_time(link_of(descriptor), file);
  return file;
}

// A new file gets the lowest free descriptor. So a quick look tries a few of those, and the known files.
std::map<int, OpenFiles::File> OpenFiles::list(bool is_thorough) {
  std::set<int> descriptors;
  if (is_thorough) {
    for (const std::string& name : list_folder("/proc/self/fd"))
      descriptors.insert(static_cast<int>(to_number(name)));
    others_.clear();
  } else {
    constexpr std::size_t most_new = 2;
    for (const auto& [descriptor, file] : open_) descriptors.insert(descriptor);
    for (int next = 0; descriptors.size() < open_.size() + most_new; ++next) {
      if (!others_.contains(next)) descriptors.insert(next);
    }
  }
  std::map<int, File> files;
  for (const int descriptor : descriptors) {
    std::string path = read_link(link_of(descriptor));
    if (may_hold_data(path)) {
      if (auto file = data_file_at(descriptor, std::move(path))) files[descriptor] = std::move(*file);
    } else if (!path.empty() && is_thorough) {
      others_.insert(descriptor);
    }
  }
  return files;
}

// Of a file that is new to us. Some file systems keep whole seconds, and a server's clock may be a little
// off.
bool OpenFiles::is_output(const File& file) const {
  constexpr std::int64_t slack_ns = 2'000'000'000;
  return file.writes &&
         (!file.reads || file.size == 0 || file.changed_ns >= std::max(created_ns_, looked_ns_ - slack_ns));
}

void OpenFiles::write(const File& file, const journal::FileUse& use) {
  ring_.put_parts(journal::Kind::file_use, 0, {bytes_of(&use), formats::secrets::screened_path(file.path)});
}

void OpenFiles::look(bool is_last) {
  constexpr std::int64_t looks_one_in = 1000, listings_one_in = 3000;  // of the time
  constexpr std::int64_t longest_wait_at_end_ns = 10'000'000;
  const std::int64_t now_ns = read_nanoseconds(CLOCK_MONOTONIC);
  if (is_last ? waited_ns_ > longest_wait_at_end_ns : now_ns < std::min(next_look_ns_, next_listing_ns_))
    return;
  const std::int64_t began_ns = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  waited_ns_ = 0;
  const bool is_thorough = now_ns >= next_listing_ns_ || is_last;
  std::map<int, File> earlier = std::exchange(open_, list(is_thorough));
  ++quiet_looks_;
  for (auto& [descriptor, now] : open_) {
    const auto known = earlier.find(descriptor);
    const bool is_new = known == earlier.end() || known->second.path != now.path;
    const File before = is_new ? File{} : std::move(earlier.extract(known).mapped());
    const bool has_changed =
        is_new ? is_output(now) : now.changed_ns != before.changed_ns || now.size != before.size;
    now.is_output = before.is_output || has_changed;
    if (is_new && now.is_output) write(now, {});  // its name, in case no other look follows
    if (is_new && !has_looked_) continue;
    const std::int64_t moved = now.position - before.position;
    journal::FileUse use{.system_call_ns = system_call_ns_[descriptor]};
    // A position that moves otherwise than the file's end may have been set, and not reached.
    if (moved > 0 && now.position == now.size && moved == now.size - before.size && (!is_new || !now.reads))
      use.written_bytes = moved;
    else if (has_changed && !is_new)
      use.unmeasured_writes = 1;
    else if (moved > 0 && !now.is_output)
      use.read_bytes = moved;
    else if (now.reads && !has_changed && (moved != 0 || use.system_call_ns > 0))
      use.unmeasured_reads = 1;
    if (constexpr journal::FileUse unused{}; bytes_of(&use) != bytes_of(&unused)) write(now, use);
  }
  for (auto& [descriptor, closed] : earlier) {
    if (closed.writes && !closed.is_output) {
      const std::int64_t changed_ns = closed.changed_ns;
      read_size_and_time(closed.path, closed);
      closed.is_output = closed.changed_ns > changed_ns;
    }
    write(closed, {.unmeasured_reads = closed.is_output ? 0U : 1U,
                   .unmeasured_writes = closed.is_output ? 1U : 0U,
                   .system_call_ns = open_.contains(descriptor) ? 0 : system_call_ns_[descriptor]});
  }
  if (!earlier.empty()) quiet_looks_ = 0;
  system_call_ns_.clear();
  has_looked_ = true;
  looked_ns_ = read_nanoseconds(CLOCK_REALTIME_COARSE);
  const std::int64_t cost_ns = read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began_ns;
  if (is_thorough)
    next_listing_ns_ = now_ns + listings_one_in * cost_ns;
  else
    next_look_ns_ = now_ns + looks_one_in * cost_ns;
  // A file system may ask its server all the same. That takes no CPU time here, but the server has all ranks
  // to answer.
  for (std::int64_t* next_ns : {&next_look_ns_, &next_listing_ns_})
    *next_ns = std::max(*next_ns, now_ns + looks_one_in * waited_ns_);
}

}  // namespace mpiwhy::interposer
