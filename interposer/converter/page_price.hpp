#pragma once

#include <string>

namespace mpiwhy::interposer {

// The property that tells what a page fault costs on this host, as a line: the name, a space and the value.
// Empty if it cannot be measured. It takes a millisecond or two.
std::string describe_page_price();

}  // namespace mpiwhy::interposer
