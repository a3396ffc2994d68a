#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "analyzer/views/document.hpp"

namespace mpiwhy::views {

using Json = nlohmann::ordered_json;

// One command's result in each of its forms. Only the form asked for is built.
struct Answer {
  std::vector<std::string> warnings;
  std::function<Json()> json;  // without "schema" and "warnings", which the view adds
  std::function<Document()> document;
  std::function<Table()> csv;
  std::function<Sections()> pictures;  // optional; HTML shows them after the findings
  // Optional: the most important part, for a terminal with so many columns and lines.
  std::function<Screen(std::size_t, std::size_t)> screen;
};

std::string json_string(std::string_view text);  // quoted

// The whole JSON document.
std::string to_json_text(const Answer& answer);

}  // namespace mpiwhy::views
