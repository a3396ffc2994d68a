#pragma once

#include <cstdint>
#include <string_view>

namespace mpiwhy::interposer::python {

// How many lines after its code's first the instruction at `offset` stands, by the table that CPython
// 3.`minor` keeps in a code object.
std::int64_t lines_before(std::int64_t offset, std::string_view table, int minor);

}  // namespace mpiwhy::interposer::python
