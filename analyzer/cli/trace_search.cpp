#include "analyzer/cli/trace_search.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/folder/layout.hpp"
#include "formats/otf2/anchor.hpp"

namespace mpiwhy::cli {
namespace {

namespace fs = std::filesystem;
namespace folder = formats::folder;

bool is_trace_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(folder::anchor_in(path), ignored) || fs::is_directory(folder::work_folder(path), ignored);
}

class TraceSearch {
 public:
  explicit TraceSearch(Progress& progress) : progress_(progress) {}

  void add_root(fs::path root) {
    std::error_code error;
    const fs::file_status status = fs::status(root, error);
    if (error) throw formats::InputError(root, error.message());
    if (!formats::otf2::is_trace(root)) throw formats::InputError(root, "neither a folder nor an OTF2 trace");
    if (!fs::is_directory(status)) return add_anchor(root);
    if (!root.has_filename() && root.has_relative_path()) root = root.parent_path();
    // Not by recursion: users' folders may be of any depth.
    for (pending_ = {root}; !pending_.empty();) {
      const fs::path next = std::move(pending_.back());
      pending_.pop_back();
      progress_.show(fmt::format("Searching; {} so far", words::counted(found_.traces.size(), "trace")), 0);
      search(next);
    }
  }

  // Links come last, so that a trace has its own name where that is among the roots.
  FoundTraces finish() && {
    for (const fs::path& link : links_) link.extension() == ".otf2" ? add_anchor(link) : add(link);
    return std::move(found_);
  }

 private:
  void search(const fs::path& path) {
    if (is_trace_folder(path)) add(path);
    std::vector<fs::path> folders, anchors;
    std::error_code error, ignored;
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const bool is_anchor = entry->path().extension() == ".otf2" && !entry->is_directory(ignored);
      if (entry->is_symlink(ignored)) {
        if (is_anchor || is_trace_folder(*entry)) links_.insert(*entry);
      } else if (is_anchor) {
        anchors.push_back(*entry);
      } else if (entry->is_directory(ignored)) {
        folders.push_back(*entry);
      }
    }
    if (error && is_new(path, unreadable_))
      found_.warnings.push_back(fmt::format("{}: cannot be searched: {}", path.string(), error.message()));
    std::ranges::sort(anchors);
    for (const fs::path& anchor : anchors) add_anchor(anchor);
    std::ranges::sort(folders, std::greater());
    for (fs::path& inner : folders) {
      // An archive's own folder has two files for each thread.
      const bool is_part_of_a_trace = inner.filename().string().starts_with(folder::work_name) ||
                                      std::ranges::binary_search(anchors, fs::path(inner) += ".otf2");
      if (!is_part_of_a_trace) pending_.push_back(std::move(inner));
    }
  }

  void add_anchor(const fs::path& anchor) {
    const fs::path parent = anchor.has_parent_path() ? anchor.parent_path() : ".";
    add(anchor.stem() == formats::archive::anchor_name ? parent : anchor);
  }

  void add(const fs::path& trace) {
    if (is_new(trace, traces_)) found_.traces.push_back(trace);
  }

  using Files = std::set<std::pair<dev_t, ino_t>>;
  static bool is_new(const fs::path& path, Files& known) {
    struct stat status {};
    return stat(path.c_str(), &status) != 0 || known.emplace(status.st_dev, status.st_ino).second;
  }

  Progress& progress_;
  FoundTraces found_;
  std::vector<fs::path> pending_;
  std::set<fs::path> links_;
  Files traces_, unreadable_;
};

}  // namespace

FoundTraces find_traces(const std::vector<std::string>& roots, Progress& progress) {
  TraceSearch search(progress);
  for (const std::string& root : roots) search.add_root(root);
  return std::move(search).finish();
}

}  // namespace mpiwhy::cli
