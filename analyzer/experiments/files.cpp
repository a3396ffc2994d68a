#include "analyzer/experiments/files.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "formats/base/input_error.hpp"

namespace mpiwhy::experiments {

namespace fs = std::filesystem;

bool is_taken(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

std::string contents_of(const fs::path& file) {
  constexpr std::uintmax_t most_bytes = 64 << 20;
  if (!fs::is_regular_file(fs::symlink_status(file))) return "";
  std::string text(std::min(fs::file_size(file), most_bytes), '\0');
  return std::ifstream(file).read(text.data(), std::ssize(text)) ? text : "";
}

void overwrite(const fs::path& file, const std::string& text) {
  if (!(std::ofstream(file) << text << std::flush)) throw formats::InputError(file, "cannot be written");
}

fs::path create_new(const fs::path& wanted) {
  fs::path path = wanted;
  for (int copy = 2;; ++copy) {
    if (std::FILE* const file = std::fopen(path.c_str(), "wxe")) {
      std::fclose(file);
      return path;
    }
    if (errno != EEXIST) throw formats::InputError(path, std::strerror(errno));
    path = fs::path(wanted).replace_extension(fmt::format(".{}{}", copy, wanted.extension().string()));
  }
}

FileLock try_to_lock(const fs::path& file) {
  FileLock lock(std::fopen(file.c_str(), "ae"), std::fclose);
  if (!lock) throw formats::InputError(file, std::strerror(errno));
  if (flock(fileno(lock.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) lock.reset();
  return lock;
}

void ResultFile::write(const std::string& text) {
  if (!written_ || written_ != contents_of(path_)) path_ = create_new(wanted_);
  overwrite(path_, text);
  written_ = text;
}

}  // namespace mpiwhy::experiments
