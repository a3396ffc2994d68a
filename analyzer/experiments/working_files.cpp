#include "analyzer/experiments/working_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "formats/folder/layout.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;
using Type = fs::file_type;

constexpr int parent_levels = 3;
// Of a parent such as /home, which would take long to mirror for each run.
constexpr std::size_t most_siblings = 2000;

bool exists_here(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

bool is_own_output(const fs::path& file) {
  std::error_code unknown;
  return fs::equivalent(file, "/dev/stdout", unknown) || fs::equivalent(file, "/dev/stderr", unknown);
}

std::set<fs::path> entries_of(const fs::path& folder, std::size_t most) {
  std::set<fs::path> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; entry != end && entries.size() < most;
       entry.increment(unreadable))
    entries.insert(entry->path());
  return entries;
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
  WorkingFiles list(std::span<const fs::path> named) && {
    files_.folder = top_ = fs::current_path();
    for (int level = 0; level < parent_levels; ++level) top_ = top_.parent_path();
    files_.place = files_.folder.lexically_relative(top_);
    fs::path parent = top_;
    for (const fs::path& name : files_.place) {
      add_parent(parent, parent / name, named);
      parent /= name;
    }
    add_target(files_.folder, files_.place);
    while (!waiting_.empty() && files_.count <= most_copied_files) {
      const auto [folder, place] = waiting_.front();
      waiting_.pop_front();
      for (const fs::path& entry : entries_of(folder, most_copied_files + 1))
        add(entry, place / entry.filename());
    }
    return std::move(files_);
  }

 private:
  void add_parent(const fs::path& parent, const fs::path& child, std::span<const fs::path> named) {
    const fs::path place = parent.lexically_relative(top_);
    files_.entries.push_back({Type::directory, place, parent});
    std::set<fs::path> siblings = entries_of(parent, most_siblings), outputs;
    for (const fs::path& path : named) {
      const fs::path whole = (files_.folder / path).lexically_normal();
      if (path.is_absolute() || !is_within(whole, parent)) continue;
      const fs::path name = *whole.lexically_relative(parent).begin();
      if (name != ".") siblings.insert(parent / name);
      if (whole == parent / name && fs::is_regular_file(whole) && may_be_output(whole)) outputs.insert(whole);
    }
    siblings.erase(child);
    for (const fs::path& sibling : siblings) {
      if (outputs.contains(sibling))
        add(sibling, place / sibling.filename());
      else
        link(sibling, place / sibling.filename());
    }
  }

  void link(const fs::path& target, const fs::path& place) {
    files_.entries.push_back({Type::symlink, place, target});
  }

  void add(const fs::path& source, const fs::path& place) {
    std::error_code vanished;
    const Type type = fs::symlink_status(source, vanished).type();
    if (vanished || (type == Type::directory && exists_here(source / copies_mark))) return;
    ++files_.count;
    if (type == Type::symlink) {
      add_link(source, place);
    } else if ((type != Type::regular && type != Type::directory) || access(source.c_str(), R_OK) != 0 ||
               is_part_of_trace(source)) {
      link(source, place);
    } else if (type == Type::directory) {
      files_.entries.push_back({type, place, source});
      waiting_.emplace_back(source, place);
    } else {
      const Stamp stamp = stamp_of(source);
      files_.entries.push_back({type, place, source, stamp, stamp.bytes > 0 && !is_own_output(source)});
      files_.bytes += stamp.bytes;
    }
  }

  void add_target(const fs::path& target, const fs::path& place) {
    places_.emplace(target, place);
    add(target, place);
  }

  void add_link(const fs::path& source, const fs::path& place) {
    std::error_code broken;
    const fs::path target =
        fs::weakly_canonical(source.parent_path() / fs::read_symlink(source, broken), broken);
    if (broken) return link(source, place);
    const auto link_within = [&](const fs::path& copied) {
      link(copied.lexically_normal().lexically_relative(place.parent_path()), place);
    };
    for (fs::path above = target; above.has_relative_path(); above = above.parent_path()) {
      if (const auto copied = places_.find(above); copied != places_.end())
        return link_within(above == target ? copied->second
                                           : copied->second / target.lexically_relative(above));
    }
    const bool is_parent = is_within(files_.folder, target);
    if (is_parent && is_within(target, top_)) return link_within(target.lexically_relative(top_));
    if (is_parent || !may_be_output(target)) return link(target, place);
    add_target(target, place);
  }

  WorkingFiles files_;
  fs::path top_;
  std::map<fs::path, fs::path> places_;                // of the folder, and of the links' targets outside it
  std::deque<std::pair<fs::path, fs::path>> waiting_;  // folders and their places
};

}  // namespace

Stamp stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return {};
  return {static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

WorkingFiles list_working_files(std::span<const fs::path> named) { return Lister().list(named); }

std::vector<fs::path> paths_named_in(std::span<const std::string> words) {
  std::set<fs::path> paths;
  for (const std::string& word : words) {
    std::vector<std::string_view> pieces = formats::text::split(word, "=,;<>|&'\" \t\n");
    pieces.insert(pieces.end(), {word, std::string_view(word).substr(word.find('=') + 1)});
    std::ranges::copy_if(pieces, std::inserter(paths, paths.end()), exists_here);
  }
  return {paths.begin(), paths.end()};
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(path, folder).in2 == folder.end();
}

bool may_be_output(const fs::path& path) {
  std::error_code unknown;
  return access(path.c_str(), W_OK) == 0 &&
         (fs::is_directory(path, unknown) ||
          (fs::is_regular_file(path, unknown) && access(path.c_str(), X_OK) != 0));
}

}  // namespace mpiwhy::experiments
