#pragma once

#include <string>

namespace mpiwhy::interposer {

// The properties that tell the size of a page and the cost of a fault, a line each: the name, a space and the
// value. Empty if it cannot be measured. It takes a millisecond or two.
std::string describe_page_price();

}  // namespace mpiwhy::interposer
