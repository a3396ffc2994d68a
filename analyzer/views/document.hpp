#pragma once

// A result laid out for people. The text and HTML views render it; all strings are plain text, and the views
// escape them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "analyzer/model/finding.hpp"
#include "analyzer/views/picture.hpp"

namespace mpiwhy::views {

struct Cell {
  std::string text;
  std::optional<double> value;  // a figure: right-aligned, sorted by, and what CSV holds
};

inline constexpr std::string_view unknown_figure = "-";

// Figures as cells. What the input cannot tell is a dash for people, and empty in CSV.
Cell seconds_cell(std::optional<double> seconds);
Cell exact_seconds_cell(std::optional<double> seconds);  // six digits, to quote a log
Cell change_cell(std::optional<double> seconds);         // with its sign
Cell bytes_cell(std::optional<double> bytes);
Cell count_cell(std::optional<std::uint64_t> count);
Cell percent_cell(std::optional<double> fraction);
Cell number_cell(std::optional<double> value, int decimals);
Cell core_hours_cell(double hours);  // three digits

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  std::size_t terminal_rows = 12;  // the terminal shows this many, and counts the rest
};

bool holds_figures(const Table& table, std::size_t column);
Table without_unknown_columns(Table table);

struct Paragraph {
  std::string text;
};

struct Facts {
  std::vector<std::pair<std::string, std::string>> lines;
};

// Lines kept as they are, such as commands to paste.
struct Verbatim {
  std::vector<std::string> lines;
};

// Seconds per cause for one or more runs; values may be negative.
struct CauseBars {
  struct Bar {
    std::string name;
    CauseSeconds causes;
    double recorder = 0;  // a part of compute, which is shown apart
  };
  std::vector<Bar> bars;
  std::string axis = "Wall time";
  std::size_t terminal_rows = all_causes.size() + 1;  // the terminal shows the largest, and sums the rest
};

// Numbered, each with its evidence and advice.
struct Findings {
  Findings() = default;
  // Where gains offset them, as between two runs, losses are no parts of `whole` and get no shares.
  Findings(std::vector<Finding> all, double whole);

  std::vector<Finding> findings;
  double total_seconds = 0;  // that shares are of; 0 for none
};

using Block = std::variant<Paragraph, Facts, Verbatim, Table, CauseBars, Findings, Picture, PictureChoice>;

struct Section {
  std::string heading;
  std::vector<Block> blocks;
  bool precedes_pictures = false;  // as one with findings or cause bars does anyway
  bool is_detail = false;          // always on a page, and in the text only if all is asked for
};

using Sections = std::vector<Section>;

struct Document {
  std::string title;
  std::string verdict;
  std::vector<Section> sections;
  std::vector<std::string> left_out;  // "2 findings": what one screen had no room for
};

// What a terminal shows by default.
struct Screen {
  std::vector<std::string> warnings;
  Document document;
};

}  // namespace mpiwhy::views
