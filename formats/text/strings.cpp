#include "formats/text/strings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace mpiwhy::formats::text {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string_view trimmed(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || contains(word, " ")) return false;
  for (std::size_t at = list.find(word); at != std::string::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::optional<double> to_number(std::string_view text) {
  // Products and quotients of a few such numbers stay finite.
  constexpr double largest = 1e30;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  const bool sane = value == 0 || (std::abs(value) < largest && std::abs(value) > 1 / largest);
  return sane ? std::optional(value) : std::nullopt;
}

std::optional<std::uint32_t> to_count(std::string_view text) {
  const double value = to_number(text).value_or(0);
  if (value < 1 || value > std::numeric_limits<std::int32_t>::max() || value != std::floor(value))
    return std::nullopt;
  return static_cast<std::uint32_t>(value);
}

std::optional<double> seconds_per(std::string_view unit) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({
      {"ns nsec nanosecond nanoseconds", 1e-9},
      {"us usec µs μs microsecond microseconds", 1e-6},
      {"ms msec millisecond milliseconds", 1e-3},
      {"s sec secs second seconds sek", 1},
      {"m min mins minute minutes", 60},
      {"h hr hrs hour hours", 3600},
      {"d day days", 86400},
  });
  const std::string name = lower_case(unit);
  for (const auto& [names, seconds] : units) {
    if (is_among(name, names)) return seconds;
  }
  return std::nullopt;
}

}  // namespace mpiwhy::formats::text
