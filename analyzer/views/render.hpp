#pragma once

// An answer as text, CSV and HTML.

#include <string>
#include <string_view>

#include "analyzer/model/lines.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::views {

struct TextStyle {
  std::size_t width = lines::usual_width;
  bool colour = false;
  bool details = false;
};

std::string to_text(const Document& document, const TextStyle& style);

// Users' text as one field, which a spreadsheet shows and never runs as a formula.
std::string csv_field(std::string_view text);

std::string to_csv(const Table& table);

// One page that needs no other file. Its markup, style and script are in page/.
std::string to_html(const Answer& answer);

// One stacked bar per run; a single bar with gains in it becomes one bar per cause.
Picture picture_of(const CauseBars& chart);

// Its heading; or "Network (bandwidth)" for one that has none, as in a table.
std::string title_of(const Finding& finding);

// "1.42 s, 38%, inferred"
std::string size_of(const Finding& finding, double total_seconds);

}  // namespace mpiwhy::views
