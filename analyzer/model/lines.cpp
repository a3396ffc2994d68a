#include "analyzer/model/lines.hpp"

#include <algorithm>

#include "analyzer/model/words.hpp"

namespace mpiwhy::lines {
namespace {

bool is_unit(std::string_view word) {
  constexpr std::string_view units[] = {"s",  "ms", "us", "ns",     "B",     "kB",
                                        "MB", "GB", "TB", "Mbit/s", "Gbit/s"};
  return std::ranges::count(units, word.substr(0, word.find_first_of(".,;:)"))) > 0;
}

// A figure and its unit count as one word. So does a command in `backquotes` that fits a line, so that it can
// be copied.
std::size_t end_of_word(std::string_view text, std::size_t start, std::size_t room) {
  const auto next_space = [&](std::size_t from) { return std::min(text.find(' ', from), text.size()); };
  const std::size_t end = next_space(start);
  const std::string_view word = text.substr(start, end - start);
  if (end < text.size() && is_unit(text.substr(end + 1, next_space(end + 1) - end - 1)))
    return next_space(end + 1);
  if (!word.starts_with('`') && !word.starts_with("(`")) return end;
  const std::size_t closing = text.substr(0, start + room).find('`', text.find('`', start) + 1);
  return closing != std::string::npos && next_space(closing) - start <= room ? next_space(closing) : end;
}

// In bytes. The text has more characters than that.
std::size_t start_of_character(std::string_view text, std::size_t index) {
  std::size_t at = 0;
  for (std::size_t seen = 0; !starts_character(text[at]) || seen++ < index;) ++at;
  return at;
}

}  // namespace

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::vector<std::string> wrapped(std::string_view text, std::size_t room) {
  std::vector<std::string> lines(1);
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = end_of_word(text, start, room);
    const std::string word(text.substr(start, end - start));
    if (!lines.back().empty() && width_of(lines.back()) + 1 + width_of(word) > room) lines.emplace_back();
    lines.back() += lines.back().empty() ? word : " " + word;
    start = end + 1;
  }
  return lines;
}

std::size_t height_of(std::string_view text, std::size_t width) {
  std::size_t height = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    height += std::max<std::size_t>((width_of(text.substr(start, end - start)) + width - 1) / width, 1);
    start = end + 1;
  }
  return height;
}

std::string shortened(std::string_view name, std::size_t width) {
  constexpr std::string_view gap = "...";
  // An escape takes more room than what it stands for.
  const std::string shown = width == any_width ? "" : words::harmless(name);
  const std::size_t length = width_of(shown);
  if (length <= width) return std::string(name);
  const std::size_t head = (width - gap.size()) / 2, tail = width - gap.size() - head;
  return shown.substr(0, start_of_character(shown, head)) + std::string(gap) +
         shown.substr(start_of_character(shown, length - tail));
}

}  // namespace mpiwhy::lines
