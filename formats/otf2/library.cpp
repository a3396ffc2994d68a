#include "formats/otf2/library.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <fstream>

#include "formats/archive/library_errors.hpp"
#include "formats/base/input_error.hpp"
#include "formats/otf2/anchor.hpp"

namespace mpiwhy::formats::otf2 {

Reader open_reader(const std::filesystem::path& anchor) {
  expect_library_error();
  require_whole(anchor);
  require_sound_anchor(anchor);
  Reader reader(OTF2_Reader_Open(anchor.c_str()));
  if (!reader) fail(anchor);
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), anchor);
  return reader;
}

void fail(const std::filesystem::path& file) {
  const OTF2_ErrorCode code = first_library_error.code;
  if (code == OTF2_ERROR_MEM_ALLOC_FAILED || code == OTF2_ERROR_MEM_FAULT || code == OTF2_ERROR_ENOMEM)
    throw std::bad_alloc();
  throw InputError(file, std::string("damaged OTF2 data: ") + first_library_error.text.data());
}

void check(OTF2_ErrorCode code, const std::filesystem::path& file) {
  if (code != OTF2_SUCCESS) fail(file);
}

void require_whole(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream)
    throw InputError(file, std::string("a part of the trace cannot be read: ") + std::strerror(errno));
  std::array<char, 16> last_bytes{};
  stream.seekg(-static_cast<int>(last_bytes.size()), std::ios::end)
      .read(last_bytes.data(), last_bytes.size());
  // A repository's hooks or an editor may have added a line's end.
  std::string_view tail(last_bytes.data(), last_bytes.size());
  tail = tail.substr(0, tail.find_last_not_of("\r\n") + 1);
  // End of file, then end of buffer; in an anchor one spare byte follows.
  const std::string_view end_marker = "\x02\x01";
  if (tail.find(end_marker, std::max<std::size_t>(tail.size(), 3) - 3) == std::string_view::npos) {
    throw InputError(file, "the file is truncated; copy the trace's whole folder again");
  }
}

}  // namespace mpiwhy::formats::otf2
