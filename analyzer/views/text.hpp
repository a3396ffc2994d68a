#pragma once

#include <string>

#include "analyzer/views/document.hpp"

namespace mpiwhy::views {

struct TextStyle {
  std::size_t width = 100;
  bool colour = false;
};

std::string to_text(const Document& document, const TextStyle& style);

}  // namespace mpiwhy::views
