#include "formats/otf2/anchor.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <vector>

#include "formats/archive/names.hpp"
#include "formats/base/input_error.hpp"
#include "formats/otf2/library.hpp"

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

void require_sound_anchor(const fs::path& anchor) {
  constexpr int endianness_at = 1, version_at = 7, chunk_sizes_at = 12, names_at = 46;
  std::ifstream file(anchor, std::ios::binary);
  const bool little_endian = file.seekg(endianness_at).get() == 0x42;
  const auto number = [&](int bytes) {
    std::uint64_t value = 0;
    for (int i = 0; i < bytes; ++i)
      value |= std::uint64_t{static_cast<std::uint8_t>(file.get())}
               << 8 * (little_endian ? i : bytes - 1 - i);
    return value;
  };
  const auto require = [&](bool holds, const std::string& what) {
    if (!holds || !file) throw InputError(anchor, "damaged OTF2 anchor: " + what + " makes no sense");
  };
  const bool has_properties = file.seekg(version_at).get() >= 2;
  file.seekg(chunk_sizes_at);
  for (const std::uint64_t bytes : {number(8), number(8)})
    require(bytes >= OTF2_CHUNK_SIZE_MIN && bytes <= OTF2_CHUNK_SIZE_MAX, "its chunk size");
  file.seekg(names_at);
  for (int name = 0; name < 3; ++name) file.ignore(std::numeric_limits<std::streamsize>::max(), '\0');
  if (has_properties) require(2 * number(4) < fs::file_size(anchor), "its number of properties");
}

std::optional<std::string> job_of(const fs::path& anchor) {
  char* text = nullptr;
  if (OTF2_Reader_GetProperty(open_reader(anchor).get(), archive::job_property, &text) != OTF2_SUCCESS)
    return std::nullopt;
  const Owned<void> owned(text, std::free);
  return text;
}

}  // namespace mpiwhy::formats::otf2
