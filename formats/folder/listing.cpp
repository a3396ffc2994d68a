#include "formats/folder/listing.hpp"

#include <dirent.h>

#include "formats/folder/raw_calls.hpp"

namespace mpiwhy::formats::folder {

std::set<std::string> list_folder(const std::string& path) {
  std::set<std::string> names;
  const int folder = raw::open(path.c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0) return names;
  alignas(dirent64) char entries[8192];
  for (long bytes = 0; (bytes = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long offset = 0; offset < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + offset);
      if (entry->d_name[0] != '.') names.emplace(entry->d_name);
      offset += entry->d_reclen;
    }
  }
  raw::close(folder);
  return names;
}

}  // namespace mpiwhy::formats::folder
