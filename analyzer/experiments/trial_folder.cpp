#include "analyzer/experiments/trial_folder.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzer/experiments/file_kinds.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/free_space.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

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
  for (const char* part : {"run", "draft", "snapshot"}) {
    if (remove_copy(root / part, error); error) return;
  }
}

}  // namespace

std::optional<std::string> obstacle_to_copying(const WorkingFiles& files, const fs::path& output) {
  if (files.count > most_copied_files)
    return fmt::format("it has more than {} files", words::number(most_copied_files));
  if (files.bytes > most_copied_bytes) {
    const auto& largest =
        *std::ranges::max_element(files.entries, {}, [](const auto& one) { return one.stamp.bytes; });
    return fmt::format("it has {}, and the limit is {}; its largest file is {}", phrases::size(files.bytes),
                       phrases::size(most_copied_bytes), largest.source.string());
  }
  const formats::folder::FreeSpace free = formats::folder::free_space_in(fs::absolute(output));
  if (copies_to_have_room_for * files.bytes > free.bytes ||
      copies_to_have_room_for * files.count > free.files)
    return fmt::format("it has {} in {}, and {} has no room for {} times that", phrases::size(files.bytes),
                       words::counted(files.count, "file"), output.string(), copies_to_have_room_for);
  return std::nullopt;
}

bool holds_rescued_files(const fs::path& output) {
  return std::ranges::any_of(fs::directory_iterator(output), [](const fs::directory_entry& entry) {
    return entry.path().filename().native().starts_with("before") && is_taken(entry.path() / copies_mark);
  });
}

TrialFolder::TrialFolder(WorkingFiles files, const fs::path& output, std::function<bool()> is_interrupted,
                         std::vector<std::string>& warnings)
    : files_(std::move(files)),
      output_(output),
      is_interrupted_(std::move(is_interrupted)),
      warnings_(warnings),
      root_(claim_root()) {}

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
    rescue_from_leftover(root / "snapshot");
    std::error_code error;
    if (remove_copies(root, error); !error) return root;
  }
}

fs::path TrialFolder::in_part(const fs::path& part, const fs::path& place) const {
  return root_ / part / place.lexically_relative(files_.top);
}

void TrialFolder::take_snapshot() {
  fs::create_directory(root_ / "draft");
  for (const WorkingFiles::Entry& entry : files_.entries) {
    if (is_interrupted_()) return;
    if (entry.type != fs::file_type::regular || !is_taken(entry.source)) continue;
    const fs::path copy = in_part("draft", entry.place);
    fs::create_directories(copy.parent_path());
    copy_contents(entry.source, copy);
    copy_attributes(entry.source, copy);
  }
  overwrite(root_ / "draft" / copies_mark, files_.top);
  fs::rename(root_ / "draft", root_ / "snapshot");
}

WorkingCopy TrialFolder::make_copy(const fs::path& part) {
  const fs::path path = in_part(part, files_.folder);
  WorkingCopy copy{path, Relocation(files_.folder, path)};
  relocated_.clear();
  for (const WorkingFiles::Entry& entry : files_.entries) {
    if (is_interrupted_()) break;
    const fs::path place = in_part(part, entry.place), snapshot = in_part("snapshot", entry.place);
    fs::create_directories(entry.type == fs::file_type::directory ? place : place.parent_path());
    if (entry.type == fs::file_type::symlink) fs::create_symlink(entry.source, place);
    if (entry.type != fs::file_type::regular || !is_taken(snapshot)) continue;
    const std::string text = entry.may_be_input ? small_text_of(snapshot) : "",
                      moved = copy.relocation.in_script(text);
    moved == text ? copy_contents(snapshot, place) : overwrite(place, moved);
    copy_attributes(snapshot, place);
    if (moved != text) relocated_.push_back(files_.name_of(entry));
  }
  return copy;
}

std::vector<WorkingCopy> TrialFolder::renew(std::size_t count) try {
  std::error_code error;
  if (remove_copy(root_ / "run", error); error) throw fs::filesystem_error("", root_ / "run", error);
  if (!is_taken(root_ / "snapshot")) take_snapshot();
  std::vector<WorkingCopy> copies;
  for (std::size_t number = 1; number <= count; ++number)
    copies.push_back(make_copy(count == 1 ? "run" : fmt::format("run/{}", number)));
  return copies;
} catch (const fs::filesystem_error& error) {
  throw formats::InputError(
      error.path1(),
      fmt::format("cannot be copied for a run ({}); --in-place needs no copy", error.code().message()));
}

void TrialFolder::rescue(const std::vector<std::pair<fs::path, fs::path>>& files) {
  if (files.empty()) return;
  fs::path rescued = output_ / "before";
  for (int number = 2; is_taken(rescued); ++number) rescued = output_ / fmt::format("before-{}", number);
  fs::create_directory(rescued);
  fs::permissions(rescued, fs::perms::owner_all);
  overwrite(rescued / copies_mark, "");
  std::vector<std::string> names;
  for (const auto& [snapshot, name] : files) {
    fs::path place = rescued;
    for (const fs::path& part : name) place /= part == ".." ? "up" : part;
    fs::create_directories(place.parent_path());
    fs::copy_file(snapshot, place, fs::copy_options::skip_existing);
    names.push_back(name);
  }
  warnings_.push_back(
      fmt::format("{} changed after the runs began. If you did not do that, the job has written there and "
                  "not to its copy of the folder. The earlier contents are kept in {}.",
                  words::list(names), rescued.string()));
}

void TrialFolder::rescue_changed_files() {
  std::vector<std::pair<fs::path, fs::path>> changed;
  for (const WorkingFiles::Entry& file : files_.entries) {
    if (!file.may_be_input || stamp_of(file.source) == file.stamp) continue;
    const fs::path snapshot = in_part("snapshot", file.place);
    if (rescued_.insert(file.place).second && is_taken(snapshot) && !is_log_of_an_experiment(file.source))
      changed.emplace_back(snapshot, files_.name_of(file));
  }
  rescue(changed);
}

// The experiment was killed before it could look.
void TrialFolder::rescue_from_leftover(const fs::path& snapshot) {
  const fs::path top = contents_of(snapshot / copies_mark);
  if (top.empty()) return;
  std::vector<std::pair<fs::path, fs::path>> changed;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(snapshot)) {
    const fs::path source = top / file.path().lexically_relative(snapshot);
    if (file.is_regular_file() && file.path().filename() != copies_mark && file.file_size() > 0 &&
        stamp_of(source) != stamp_of(file) && !is_written_by_an_experiment(source) &&
        !is_log_of_an_experiment(source))
      changed.emplace_back(file, source.lexically_relative(files_.folder));
  }
  rescue(changed);
}

}  // namespace mpiwhy::experiments
