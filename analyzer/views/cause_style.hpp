#pragma once

// How each cause is coloured, the same in every view.

#include <array>
#include <string_view>

#include "analyzer/model/finding.hpp"

namespace mpiwhy::views {

struct CauseStyle {
  std::string_view colour;  // from Paul Tol's "muted" scheme, which colour-blind readers can tell apart
  int terminal_colour;      // the nearest of the 256
};

constexpr CauseStyle style_of(Cause cause) {
  constexpr std::array<CauseStyle, all_causes.size()> styles = {{
      {"#ddcc77", 186},
      {"#999933", 100},
      {"#cc6677", 168},
      {"#882255", 125},
      {"#aa4499", 133},
      {"#332288", 62},
      {"#88ccee", 117},
      {"#44aa99", 73},
      {"#117733", 29},
      {"#c8c8c8", 250},
  }};
  return styles[static_cast<std::size_t>(cause)];
}

}  // namespace mpiwhy::views
