#pragma once

#include <string>
#include <string_view>

#include "analyzer/views/document.hpp"

namespace mpiwhy::views {

// Users' text as one field, which a spreadsheet shows and never runs as a formula.
std::string csv_field(std::string_view text);

std::string to_csv(const Table& table);

}  // namespace mpiwhy::views
