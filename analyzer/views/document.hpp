#pragma once

// A result laid out for people. The text and HTML views render it; all strings are plain text, and the views
// escape them.

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "analyzer/values/finding.hpp"

namespace mpiwhy::views {

struct Cell {
  std::string text;
  std::optional<double> value;  // a figure: right-aligned, sorted by, and what CSV holds
};

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  std::size_t terminal_rows = 12;  // the terminal shows this many, and counts the rest
};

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
  std::vector<std::pair<std::string, CauseSeconds>> bars;
};

// Numbered, each with its evidence and advice. Shares are of `total_seconds`.
struct Findings {
  std::vector<Finding> findings;
  double total_seconds = 0;
};

using Block = std::variant<Paragraph, Facts, Verbatim, Table, CauseBars, Findings>;

struct Section {
  std::string heading;
  std::vector<Block> blocks;
};

struct Document {
  std::string title;
  std::string verdict;
  std::vector<Section> sections;
};

}  // namespace mpiwhy::views
