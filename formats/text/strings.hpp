#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpiwhy::formats::text {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text, std::string_view characters = " \t\n");

// The pieces between any of the separators, without empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t\n");

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string::npos;
}
inline bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string::npos; }

// Whether `word` is one of the space-separated words of `list`.
bool is_among(std::string_view word, std::string_view list);

// Both are empty unless all of `text` is such a number, of a size that a measurement can have.
std::optional<double> to_number(std::string_view text);
std::optional<std::uint32_t> to_count(std::string_view text);  // whole, from 1

// How many seconds a unit such as "min" is, in any case; empty if it is no unit of time.
std::optional<double> seconds_per(std::string_view unit);

}  // namespace mpiwhy::formats::text
