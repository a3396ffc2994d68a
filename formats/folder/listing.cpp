#include "formats/folder/listing.hpp"

#include <dirent.h>

#include <algorithm>

#include "formats/folder/raw_calls.hpp"

namespace mpiwhy::formats::folder {

void visit_folder(const std::string& path, const std::function<bool(const char* name)>& visit) {
  const int folder = raw::open(path.c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  alignas(dirent64) char entries[8192];
  bool goes_on = true;
  for (long bytes = 0; goes_on && (bytes = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long offset = 0; goes_on && offset < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + offset);
      goes_on = entry->d_name[0] == '.' || visit(entry->d_name);
      offset += entry->d_reclen;
    }
  }
  raw::close(folder);
}

std::set<std::string> list_folder(const std::string& path) {
  std::set<std::string> names;
  visit_folder(path, [&](const char* name) {
    names.emplace(name);
    return true;
  });
  return names;
}

std::string read_file(const std::string& path, std::size_t max_bytes) {
  std::string text;
  const int descriptor = raw::open(path.c_str(), O_RDONLY);
  if (descriptor < 0) return text;
  char block[4096];
  for (ssize_t bytes = 0;
       text.size() < max_bytes && (bytes = raw::read(descriptor, block, sizeof block)) > 0;)
    text.append(block, bytes);
  raw::close(descriptor);
  text.resize(std::min(text.size(), max_bytes));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace mpiwhy::formats::folder
