#include "formats/otf2/anchor.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "formats/archive/names.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

namespace fs = std::filesystem;

bool has_anchor_magic(const fs::path& file) {
  std::array<char, 7> head{};
  std::ifstream(file, std::ios::binary).read(head.data(), head.size());
  return std::memcmp(&head[2], "OTF2", 5) == 0;
}

fs::path anchor_in(const fs::path& folder) {
  fs::path usual = folder / (std::string(archive::anchor_name) + ".otf2");
  if (fs::exists(usual)) return usual;
  std::vector<fs::path> anchors;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".otf2") anchors.push_back(entry.path());
  }
  if (anchors.empty()) throw InputError(folder, "this folder holds no OTF2 trace (no .otf2 file)");
  std::ranges::sort(anchors);
  if (anchors.size() > 1) {
    throw InputError(folder, "this folder holds several traces; name one, such as " + anchors[0].string());
  }
  return anchors[0];
}

}  // namespace

bool is_trace(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) || path.extension() == ".otf2" ||
         (fs::is_regular_file(path, ignored) && has_anchor_magic(path));
}

fs::path find_anchor(const fs::path& path) {
  std::error_code ignored;
  fs::path anchor = fs::is_directory(path, ignored) ? anchor_in(path) : path;
  if (fs::is_other(anchor, ignored)) throw InputError(anchor, "not a regular file");
  if (!std::ifstream(anchor)) throw InputError(anchor, std::strerror(errno));
  if (fs::is_empty(anchor, ignored)) throw InputError(anchor, "the file is empty");
  if (!has_anchor_magic(anchor)) {
    throw InputError(anchor, "not an OTF2 anchor file; name a trace's folder or its .otf2 file");
  }
  if (anchor.extension() != ".otf2") throw InputError(anchor, "an OTF2 anchor's name must end in .otf2");
  return anchor;
}

}  // namespace mpiwhy::formats::otf2
