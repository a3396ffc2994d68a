#pragma once

// Fits a finding to its lines on a terminal of the usual width. A sentence is shown whole or not at all.

#include <functional>

#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::wording {

struct Draft {
  std::string evidence, place, advice;
  // These are shown as far as there is room, in this order.
  std::string saving;
  std::vector<std::string> remarks;
};

// `draft` is asked with ever narrower names. If the narrowest are too long, the evidence goes, as the heading
// says what is wrong. The place and the advice always stay.
Sentences in_six_lines(const std::function<Draft(std::size_t name_width)>& draft);

}  // namespace mpiwhy::wording
