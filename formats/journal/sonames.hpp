#pragma once

#include <string_view>

namespace mpiwhy::formats::journal {

inline constexpr const char* cray_soname = "libmpi_cray.so.12";

// Cray names its MPICH after the compiler, as in libmpi_gnu_123.so.12. All have one ABI.
constexpr bool is_cray_mpich(std::string_view soname) {
  // Not starts_with, which needs libstdc++ unless it is optimized.
  return soname.find("libmpi_") == 0 && soname.ends_with(".so.12");
}

}  // namespace mpiwhy::formats::journal
