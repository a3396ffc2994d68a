#pragma once

#include <otf2/OTF2_ErrorCodes.h>

#include <array>
#include <cstdio>

namespace mpiwhy::formats {

// The OTF2 library reports an error once per frame on its way up; the first report is the telling one.
struct LibraryError {
  OTF2_ErrorCode code = OTF2_SUCCESS;
  std::array<char, 256> text{};
};
inline thread_local LibraryError first_library_error;

// From here on it is kept there, and not printed.
inline void expect_library_error() {
  constexpr auto keep = [](void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code,
                           const char* format, va_list arguments) {
    LibraryError& first = first_library_error;
    if (first.code != OTF2_SUCCESS || code <= OTF2_SUCCESS) return code;
    if (format != nullptr) std::vsnprintf(first.text.data(), first.text.size(), format, arguments);
    return first.code = code;
  };
  [[maybe_unused]] static const auto earlier = OTF2_Error_RegisterCallback(keep, nullptr);
  first_library_error = {};
}

}  // namespace mpiwhy::formats
