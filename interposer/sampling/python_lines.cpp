// CPython describes the three formats in Objects/lnotab_notes.txt and Objects/locations.md.

#include "interposer/sampling/python_lines.hpp"

namespace mpiwhy::interposer::python {
namespace {

// Up to 3.10, pairs of a step in bytes and one in lines. In 3.10 the lines' step comes first.
std::int64_t by_pairs(std::int64_t offset, std::string_view table, bool lines_first) {
  constexpr int no_line = -128;
  std::int64_t lines = 0, address = 0;
  for (; table.size() >= 2; table.remove_prefix(2)) {
    const auto step = static_cast<std::int8_t>(table[1]);
    address += static_cast<std::uint8_t>(table[0]);
    if (lines_first ? step != no_line : address <= offset) lines += step;
    if (address > offset) break;
  }
  return lines;
}

// Six bits to a byte, the lowest first; the number's lowest bit is its sign.
std::int64_t signed_number(std::string_view bytes) {
  constexpr std::size_t longest = 6;
  std::int64_t value = 0;
  for (std::size_t i = 0; i < bytes.size() && i < longest; ++i) {
    value |= std::int64_t{bytes[i] & 0x3f} << 6 * i;
    if ((bytes[i] & 0x40) == 0) break;
  }
  return value % 2 != 0 ? -(value / 2) : value / 2;
}

// Only an entry's first byte has the high bit, then its form and its length in instructions.
std::int64_t by_entries(std::int64_t offset, std::string_view table) {
  constexpr int same_line = 10, without_columns = 13, long_form = 14;
  std::int64_t lines = 0, address = 0;
  for (; !table.empty() && address <= offset; table.remove_prefix(1)) {
    const auto head = static_cast<std::uint8_t>(table[0]);
    if (head < 0x80) continue;
    const int form = head >> 3 & 0xf;
    if (form == without_columns || form == long_form) lines += signed_number(table.substr(1));
    if (form > same_line && form < without_columns) lines += form - same_line;
    address += 2L * ((head & 7) + 1);
  }
  return lines;
}

}  // namespace

std::int64_t lines_before(std::int64_t offset, std::string_view table, int minor) {
  return minor >= 11 ? by_entries(offset, table) : by_pairs(offset, table, minor == 10);
}

}  // namespace mpiwhy::interposer::python
