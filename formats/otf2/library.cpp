#include "formats/otf2/library.hpp"

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "formats/base/input_error.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

// The library reports an error once per frame on its way up; the first report is the telling one.
thread_local std::array<char, 256> first_complaint;

OTF2_ErrorCode keep_complaint(void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code,
                              const char* format, va_list arguments) {
  if (first_complaint[0] == '\0' && format != nullptr) {
    std::vsnprintf(first_complaint.data(), first_complaint.size(), format, arguments);
  }
  return code;
}

}  // namespace

Reader open_reader(const std::filesystem::path& anchor) {
  [[maybe_unused]] static const auto previous = OTF2_Error_RegisterCallback(keep_complaint, nullptr);
  first_complaint[0] = '\0';
  require_whole(anchor);
  Reader reader(OTF2_Reader_Open(anchor.c_str()));
  if (!reader) fail(anchor);
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), anchor);
  return reader;
}

void fail(const std::filesystem::path& file) {
  throw InputError(file, std::string("damaged OTF2 data: ") + first_complaint.data());
}

void check(OTF2_ErrorCode code, const std::filesystem::path& file) {
  if (code != OTF2_SUCCESS) fail(file);
}

void require_whole(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream)
    throw InputError(file, std::string("a part of the trace cannot be read: ") + std::strerror(errno));
  std::array<char, 3> tail{};
  stream.seekg(-static_cast<int>(tail.size()), std::ios::end).read(tail.data(), tail.size());
  // End of file, then end of buffer; in an anchor one spare byte follows.
  const std::string_view end_marker = "\x02\x01";
  if (std::string_view(tail.data(), tail.size()).find(end_marker) == std::string_view::npos) {
    throw InputError(file, "the file is truncated; copy the trace's whole folder again");
  }
}

}  // namespace mpiwhy::formats::otf2
