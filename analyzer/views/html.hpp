#pragma once

#include <string>

#include "analyzer/views/answer.hpp"

namespace mpiwhy::views {

// One page that needs no other file. Its markup, style and script are in page/.
std::string to_html(const Answer& answer);

}  // namespace mpiwhy::views
