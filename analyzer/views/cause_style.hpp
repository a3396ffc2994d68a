#pragma once

// How each cause is named and coloured, the same in every view.

#include <array>
#include <string>
#include <string_view>

#include "analyzer/values/finding.hpp"

namespace mpiwhy::views {

struct CauseStyle {
  std::string_view label;
  std::string_view meaning;
  std::string_view colour;  // from Paul Tol's "muted" scheme, which colour-blind readers can tell apart
  int terminal_colour;      // the nearest of the 256
};

constexpr CauseStyle style_of(Cause cause) {
  constexpr std::array<CauseStyle, all_causes.size()> styles = {{
      {"Start-up", "until MPI_Init has ended", "#ddcc77", 186},
      {"Shutdown", "MPI_Finalize", "#999933", 100},
      {"CPU contention", "ready to run, but waiting for a core", "#cc6677", 168},
      {"Blocked", "asleep outside MPI, as in file I/O", "#882255", 125},
      {"MPI file I/O", "reading and writing through MPI", "#aa4499", 133},
      {"Network", "messages between hosts", "#332288", 62},
      {"Local communication", "messages within a host", "#88ccee", 117},
      {"Serialization", "ranks taking turns", "#44aa99", 73},
      {"Imbalance", "the busiest rank's extra work", "#117733", 29},
      {"Compute", "the program's own work", "#c8c8c8", 250},
  }};
  return styles[static_cast<std::size_t>(cause)];
}

// "Network (bandwidth)"
std::string title_of(const Finding& finding);

// "1.42 s, 38%, inferred"
std::string size_of(const Finding& finding, double total_seconds);

}  // namespace mpiwhy::views
