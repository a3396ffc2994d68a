#include "analyzer/launch/running/trace_sightings.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "formats/folder/layout.hpp"
#include "formats/folder/listing.hpp"

namespace mpiwhy::launch {

TraceSightings::TraceSightings(const std::string& output) {
  std::string wanted = std::filesystem::absolute(output.empty() ? "mpiwhy-" : output);
  while (wanted.size() > 1 && (wanted.ends_with('/') || wanted.ends_with("/."))) wanted.pop_back();
  parent_ = std::filesystem::path(wanted).parent_path();
  name_start_ = std::filesystem::path(wanted).filename();
  place_ = output.empty() ? parent_.string() : wanted;
  before_ = look();
}

bool TraceSightings::has_new() const { return !std::ranges::includes(before_, look()); }

// Only listed names are asked for: NFS would remember that one was missing. A script may remove a trace and
// record it again, so a sighting includes the file's age.
std::set<std::string> TraceSightings::look() const {
  namespace folder = formats::folder;
  std::set<std::string> sightings;
  std::error_code unreadable;
  // Unlike list_folder, this has the hidden names.
  for (const auto& sibling : std::filesystem::directory_iterator(parent_, unreadable)) {
    if (!sibling.path().filename().string().starts_with(name_start_)) continue;
    const std::string trace = sibling.path();
    for (const std::string& entry : folder::list_folder(trace)) {
      const std::string path = fmt::format("{}/{}", trace, entry);
      struct stat file {};
      if ((path == folder::work_folder(trace) || path == folder::anchor_in(trace)) &&
          stat(path.c_str(), &file) == 0)
        sightings.insert(fmt::format("{} {}.{}", path, file.st_mtim.tv_sec, file.st_mtim.tv_nsec));
    }
  }
  return sightings;
}

}  // namespace mpiwhy::launch
