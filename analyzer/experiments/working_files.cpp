#include "analyzer/experiments/working_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "analyzer/experiments/file_kinds.hpp"
#include "formats/folder/layout.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;
using formats::text::contains;
using Type = fs::file_type;

constexpr int fewest_parents = 3;
// Of a parent such as /home, which would take long to mirror for each run.
constexpr std::size_t most_siblings = 2000;
// What the job only names outside its folder is mostly read, and may be far larger than its folder.
constexpr std::size_t most_outside_paths = 200, most_outside_files = 1000, most_outside_bytes = 100'000'000;
constexpr std::uint64_t most_searched_bytes = 200'000'000;

bool exists_here(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::set<fs::path> entries_of(const fs::path& folder, std::size_t most) {
  std::set<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; entry != end && entries.size() < most;
       entry.increment(unreadable))
    entries.insert(entry->path());
  return entries;
}

// The file itself, or all in the folder; empty if they are too many or too large.
std::optional<std::vector<fs::path>> few_files_in(const fs::path& path) {
  std::vector<fs::path> files{path};
  std::uint64_t bytes = stamp_of(path).bytes;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(path, unreadable), end;
       entry != end && files.size() <= most_outside_files; entry.increment(unreadable))
    bytes += stamp_of(files.emplace_back(entry->path())).bytes;
  return files.size() <= most_outside_files && bytes <= most_outside_bytes ? std::optional(files)
                                                                           : std::nullopt;
}

std::vector<std::string_view> paths_in(std::string_view text) {
  return formats::text::split(text, "=,;<>|&()'\" \t\r\n");
}

std::set<fs::path> paths_in(std::span<const std::string> words) {
  std::set<fs::path> paths;
  for (const std::string& word : words) {
    std::ranges::copy(paths_in(word), std::inserter(paths, paths.end()));
    paths.insert({word, word.substr(word.find('=') + 1)});  // these may have spaces
  }
  return paths;
}

// Traces are large, and no job writes to one.
bool is_part_of_trace(const fs::path& path) {
  namespace folder = formats::folder;
  const std::string trace = path.parent_path();
  return path == folder::work_folder(trace) ||
         ((path == folder::archive_in(trace) || path == folder::archive_in(trace) + ".def" ||
           path == folder::anchor_in(trace)) &&
          exists_here(folder::anchor_in(trace)));
}

class Lister {
 public:
  WorkingFiles list(const std::set<fs::path>& named) && {
    files_.folder = files_.top = fs::current_path();
    for (int level = 0; level < fewest_parents; ++level) files_.top = files_.top.parent_path();
    for (const fs::path& path : named) note_if_outside(path);
    add_target(files_.folder, files_.folder);
    add_waiting_folders();
    add_surroundings();
    return std::move(files_);
  }

 private:
  void note_if_outside(const fs::path& path) {
    fs::path whole = (files_.folder / path / "").lexically_normal().parent_path(), above = files_.folder;
    if (path.is_absolute() && may_be_output(path) && !is_within(files_.folder, whole) &&
        !is_within(fs::weakly_canonical(path), files_.folder))
      files_.uncopied.push_back(path);
    if (path.is_absolute() || !exists_here(whole.parent_path())) return;
    for (const fs::path& name : path.lexically_normal()) above = name == ".." ? above.parent_path() : above;
    if (!is_within(above, files_.top)) files_.top = above;
    if (!is_within(whole, files_.folder) && !is_within(files_.folder, whole) &&
        outside_.size() < most_outside_paths)
      outside_.insert(whole);
  }

  void add_waiting_folders() {
    for (; !waiting_.empty() && files_.count <= most_copied_files; waiting_.pop_front()) {
      const auto [folder, place] = waiting_.front();
      for (const fs::path& entry : entries_of(folder, most_copied_files + 1))
        add(entry, place / entry.filename());
    }
  }

  void add_surroundings() {
    std::set<fs::path> copied{files_.folder}, parents, linked;
    const auto add_parents = [&](fs::path path) {
      while (path != files_.top) parents.insert(path = path.parent_path());
    };
    add_parents(files_.folder);
    for (const fs::path& path : std::set(outside_)) {
      if (std::ranges::any_of(copied, [&](const fs::path& one) { return is_within(path, one); })) continue;
      add_parents(path);
      if (may_be_output(path) && few_files_in(path)) {
        add_resolved(fs::weakly_canonical(path), *copied.insert(path).first);
      } else if (exists_here(path)) {
        linked.insert(path);
        if (may_be_output(path)) files_.uncopied.push_back(path.lexically_relative(files_.folder));
      }
    }
    add_waiting_folders();
    for (const fs::path& parent : parents) {
      files_.entries.push_back({Type::directory, parent, parent});
      linked.merge(entries_of(parent, most_siblings));
    }
    for (const fs::path& path : linked) {
      if (!parents.contains(path) && !copied.contains(path)) link(path, path);
    }
  }

  void link(const fs::path& target, const fs::path& place) {
    files_.entries.push_back({Type::symlink, place, target});
  }

  void add(const fs::path& source, const fs::path& place) {
    std::error_code error;
    const Type type = fs::symlink_status(source, error).type();
    if (error || (type == Type::directory && exists_here(source / copies_mark))) return;
    ++files_.count;
    if (type == Type::symlink) {
      const fs::path target =
          fs::weakly_canonical(source.parent_path() / fs::read_symlink(source, error), error);
      if (!error) add_resolved(target, place);
    } else if ((type != Type::regular && type != Type::directory) || access(source.c_str(), R_OK) != 0 ||
               is_part_of_trace(source)) {
      link(source, place);
    } else if (type == Type::directory) {
      files_.entries.push_back({type, place, source});
      waiting_.emplace_back(source, place);
    } else {
      add_file(source, place);
    }
  }

  void add_file(const fs::path& source, const fs::path& place) {
    const Stamp stamp = stamp_of(source);
    const bool may_be_input = stamp.bytes > 0 && !is_written_by_an_experiment(source);
    files_.entries.push_back({Type::regular, place, source, stamp, may_be_input});
    files_.bytes += stamp.bytes;
    if (!may_be_input || stamp.bytes > largest_small_text || (searched_ += stamp.bytes) > most_searched_bytes)
      return;
    const std::string text = small_text_of(source);
    for (const std::string_view path : paths_in(contains(text, "../") ? std::string_view(text) : "")) {
      if (path.starts_with("../")) note_if_outside(path);
    }
  }

  void add_target(const fs::path& target, const fs::path& place) {
    places_.emplace(target, place);
    add(target, place);
  }

  // Each target is copied once. A link to nothing outside is left out, or the job would make the target.
  void add_resolved(const fs::path& target, const fs::path& place) {
    const auto link_within = [&](const fs::path& other) {
      link(other.lexically_relative(place.parent_path()), place);
    };
    for (fs::path above = target; above.has_relative_path(); above = above.parent_path()) {
      if (const auto known = places_.find(above); known != places_.end())
        return link_within(above == target ? known->second
                                           : known->second / target.lexically_relative(above));
    }
    const bool is_parent = is_within(files_.folder, target);
    if (is_parent && is_within(target, files_.top))
      link_within(target);
    else if (!is_parent && may_be_output(target))
      add_target(target, place);
    else if (exists_here(target))
      link(target, place);
  }

  WorkingFiles files_;
  std::map<fs::path, fs::path> places_;                // of the folder, and of what is copied from outside it
  std::deque<std::pair<fs::path, fs::path>> waiting_;  // folders and their places
  std::set<fs::path> outside_;                         // named by way of ..
  std::uint64_t searched_ = 0;
};

}  // namespace

Stamp stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return {};
  return {static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

WorkingFiles list_working_files(std::span<const std::string> words) { return Lister().list(paths_in(words)); }

std::vector<fs::path> files_named_in(std::span<const std::string> words) {
  std::vector<fs::path> files;
  std::error_code unknown;
  for (const fs::path& path : paths_in(words)) {
    if (fs::is_regular_file(path, unknown))
      files.push_back(path);
    else if (fs::is_directory(path, unknown) && !is_within(fs::current_path(), fs::canonical(path)) &&
             !is_within(fs::canonical(path), fs::current_path()))
      std::ranges::copy(few_files_in(path).value_or(std::vector<fs::path>()), std::back_inserter(files));
  }
  std::erase_if(files, [&](const fs::path& file) {
    return !fs::is_regular_file(file, unknown) || is_written_by_an_experiment(file);
  });
  return files;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(path, folder).in2 == folder.end();
}

}  // namespace mpiwhy::experiments
