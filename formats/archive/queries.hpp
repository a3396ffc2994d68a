#pragma once

// One region may stand for many local queries, and where such regions begin and end is the recorder's choice.

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace mpiwhy::formats::archive {

// A site's first queries or failed polls are recorded one by one, which costs it well under a millisecond.
inline constexpr std::uint32_t calls_before_counting = 1000;

inline bool is_local_query(std::string_view function) {
  static constexpr std::string_view queries[] = {
#define QUERY(name) #name,
#include "formats/archive/queries.def"
#undef QUERY
  };
  return function.starts_with("MPI_") && std::ranges::find(queries, function.substr(4)) != std::end(queries);
}

}  // namespace mpiwhy::formats::archive
