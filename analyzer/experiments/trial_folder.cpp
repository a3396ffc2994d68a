#include "analyzer/experiments/trial_folder.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzer/launch/variables.hpp"
#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/room.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

// Larger files are data, not scripts or settings.
constexpr std::uint64_t largest_relocated_file = 1'000'000;
// The snapshot and a run's copy, and as much again for the job's output and the traces.
constexpr std::uint64_t copies_to_have_room_for = 4;

// Never a hard link, which would share the contents. A reflink shares them only until one is written to.
void copy_contents(const fs::path& from, const fs::path& to) {
  const int source = open(from.c_str(), O_RDONLY | O_CLOEXEC);
  const int copy = open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const bool is_cloned = ioctl(copy, FICLONE, source) == 0;
  close(source);
  close(copy);
  if (!is_cloned) fs::copy_file(from, to, fs::copy_options::overwrite_existing);
}

// Programs and `make` go by a file's time.
void copy_attributes(const fs::path& from, const fs::path& to) {
  fs::last_write_time(to, fs::last_write_time(from));
  fs::permissions(to, fs::status(from).permissions() & fs::perms::all);
}

// A job may have made folders that are read-only.
void remove_copy(const fs::path& folder, std::error_code& error) {
  if (fs::remove_all(folder, error); !error) return;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (!entry->is_symlink(error) && entry->is_directory(error))
      fs::permissions(*entry, fs::perms::owner_all, fs::perm_options::add, error);
  }
  fs::remove_all(folder, error);
}

// The mark goes last, so that what a kill leaves is still known as ours.
void remove_copies(const fs::path& root, std::error_code& error) {
  for (const char* part : {"run", "snapshot"}) {
    if (remove_copy(root / part, error); error) return;
  }
}

std::vector<std::string> spellings_of(const fs::path& folder) {
  const fs::path by_shell = launch::inherited("PWD");
  std::error_code unknown;
  if (by_shell.is_absolute() && fs::equivalent(by_shell, folder, unknown)) return {folder, by_shell};
  return {folder};
}

}  // namespace

std::optional<std::string> obstacle_to_copying(const WorkingFiles& files, const fs::path& output) {
  const auto size = [](std::uint64_t bytes) { return words::bytes(static_cast<double>(bytes)); };
  if (files.count > most_copied_files)
    return fmt::format("it has more than {} files", words::number(most_copied_files));
  if (files.bytes > most_copied_bytes) {
    const auto& largest =
        *std::ranges::max_element(files.entries, {}, [](const auto& one) { return one.stamp.bytes; });
    return fmt::format("it has {}, and the limit is {}; its largest file is {}", size(files.bytes),
                       size(most_copied_bytes), largest.source.string());
  }
  const formats::folder::Room room = formats::folder::room_in(fs::absolute(output));
  if (copies_to_have_room_for * files.bytes > room.bytes ||
      copies_to_have_room_for * files.count > room.files)
    return fmt::format("it has {} in {}, and {} has no room for {} times that", size(files.bytes),
                       words::counted(files.count, "file"), output.string(), copies_to_have_room_for);
  return std::nullopt;
}

TrialFolder::TrialFolder(WorkingFiles files, const fs::path& output, std::function<bool()> is_interrupted)
    : files_(std::move(files)),
      output_(output),
      is_interrupted_(std::move(is_interrupted)),
      root_(claim_root()),
      relocation_(spellings_of(files_.folder), path()) {}

TrialFolder::~TrialFolder() {
  std::error_code error;
  if (remove_copies(root_, error); error) return;
  lock_.reset();  // NFS keeps a file that is open
  fs::remove(root_ / copies_mark, error);
  fs::remove(root_, error);
}

// One that a killed experiment has left is taken over.
fs::path TrialFolder::claim_root() {
  for (int number = 1;; ++number) {
    fs::path root = fs::canonical(output_) / (number == 1 ? "copies" : fmt::format("copies-{}", number));
    const bool is_new = !is_taken(root) && fs::create_directory(root);
    if (is_new) fs::permissions(root, fs::perms::owner_all);
    if (!is_new && (fs::is_symlink(root) || access((root / copies_mark).c_str(), W_OK) != 0)) continue;
    lock_ = try_to_lock(root / copies_mark);
    if (!lock_) continue;
    std::error_code error;
    if (remove_copies(root, error); !error) return root;
  }
}

fs::path TrialFolder::snapshot_of(const WorkingFiles::Entry& file) const {
  return root_ / "snapshot" / std::to_string(&file - files_.entries.data());
}

void TrialFolder::renew() try {
  std::error_code error;
  if (remove_copy(root_ / "run", error); error) throw fs::filesystem_error("", root_ / "run", error);
  for (const char* part : {"run", "snapshot"}) fs::create_directories(root_ / part);
  for (const WorkingFiles::Entry& entry : files_.entries) {
    if (is_interrupted_()) return;
    const fs::path place = root_ / "run" / entry.place, snapshot = snapshot_of(entry);
    if (entry.type == fs::file_type::directory) fs::create_directories(place);
    if (entry.type == fs::file_type::symlink) fs::create_symlink(entry.source, place);
    if (entry.type != fs::file_type::regular) continue;
    if (!has_snapshot_ && is_taken(entry.source)) {
      copy_contents(entry.source, snapshot);
      copy_attributes(entry.source, snapshot);
    }
    if (!is_taken(snapshot)) continue;
    const std::string text = entry.stamp.bytes <= largest_relocated_file ? contents_of(snapshot) : "";
    const std::string moved = text.find('\0') == std::string::npos ? relocation_.in_script(text) : text;
    moved == text ? copy_contents(snapshot, place) : overwrite(place, moved);
    copy_attributes(snapshot, place);
  }
  has_snapshot_ = true;
} catch (const fs::filesystem_error& error) {
  throw formats::InputError(
      error.path1(),
      fmt::format("cannot be copied for a run ({}); --in-place needs no copy", error.code().message()));
}

std::optional<std::string> TrialFolder::rescue_changed_files() {
  std::vector<std::string> changed;
  fs::path rescued = output_ / "before";
  for (int number = 2; is_taken(rescued); ++number) rescued = output_ / fmt::format("before-{}", number);
  for (WorkingFiles::Entry& file : files_.entries) {
    if (!file.may_be_input || stamp_of(file.source) == file.stamp || !is_taken(snapshot_of(file))) continue;
    file.may_be_input = false;
    if (fs::create_directory(rescued)) fs::permissions(rescued, fs::perms::owner_all);
    const fs::path name = file.place.lexically_normal().lexically_relative(files_.place);
    const fs::path place = rescued / (*name.begin() == ".." ? name.filename() : name);
    fs::create_directories(place.parent_path());
    fs::copy_file(snapshot_of(file), place, fs::copy_options::skip_existing);
    changed.push_back(name);
  }
  if (changed.empty()) return std::nullopt;
  return fmt::format(
      "{} changed meanwhile. If you did not do that, the job has written there and not to its copy of the "
      "folder. "
      "All runs get the earlier contents, which are kept in {}.",
      words::list(changed), rescued.string());
}

}  // namespace mpiwhy::experiments
