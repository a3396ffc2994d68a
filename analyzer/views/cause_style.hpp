#pragma once

// How each cause is coloured, the same in every view.

#include <array>
#include <string_view>

#include "analyzer/model/finding.hpp"

namespace mpiwhy::views {

struct CauseStyle {
  std::string_view colour;  // the hues of Paul Tol's "muted" scheme, in even steps of lightness for print
  int terminal_colour;      // a like one of the 256
};

constexpr CauseStyle style_of(Cause cause) {
  constexpr std::array<CauseStyle, all_causes.size()> styles = {{
      {"#b6a239", 143},
      {"#717126", 100},
      {"#b2182b", 160},
      {"#c85b6d", 168},
      {"#701c46", 125},
      {"#923b84", 133},
      {"#2c1d76", 62},
      {"#90d0ef", 117},
      {"#7c7c88", 244},
      {"#409f8f", 73},
      {"#0d5926", 29},
      {"#dadada", 250},
  }};
  return styles[static_cast<std::size_t>(cause)];
}

// The recorder's own cost is no cause, but is drawn beside them.
inline constexpr CauseStyle recorder_style = {"#a8a8b0", 247};
inline constexpr CauseWords recorder_words = {.label = "Recording", .meaning = "mpiwhy's own cost"};

}  // namespace mpiwhy::views
