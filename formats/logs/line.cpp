#include "formats/logs/line.hpp"

#include <algorithm>
#include <cmath>

#include "formats/text/strings.hpp"

namespace mpiwhy::formats::logs {
namespace {

// No benchmark prints a longer one.
constexpr std::size_t longest_line = 4096;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Commas separate the fields if nothing else separates the numbers; otherwise they are part of a number.
bool is_comma_separated(std::string_view text) {
  const auto pieces = text::split(text, " \t;|>\"");
  return std::ranges::count_if(pieces, text::has_digit) <= 1;
}

std::string without_markup(std::string_view text) {
  const bool commas_separate = is_comma_separated(text);
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool in_number = i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (c == '\\') continue;
    const bool separates = c == ',' ? commas_separate || !in_number : text::contains("\t;|\"`*#=", {&c, 1});
    plain += separates ? ' ' : c;
  }
  return plain;
}

bool is_label(std::string_view word) {
  const bool is_date = word.size() == 10 && is_digit(word[0]) && word[4] == '-' && word[7] == '-';
  return text::has_digit(word) &&
         (is_date || text::contains(word, ":") || (word.starts_with('[') && word.ends_with(']')));
}

}  // namespace

Line::Line(std::size_t number, std::string_view text) : number_(number), text_(" ") {
  text = text.substr(0, longest_line);
  if (const auto tag = text.find("<stdout>:"); tag != std::string::npos)
    text = text.substr(text.find(':', tag) + 1);
  text.remove_prefix(std::min(text.find_first_not_of("> \t"), text.size()));
  is_comment_ = text.starts_with('#');
  const std::string plain = without_markup(text);
  for (const std::string_view word : text::split(plain, " ")) {
    if (labels_ == words_.size() && is_label(word)) ++labels_;
    words_.emplace_back(word);
    text_ += text::lower_case(word);
    text_ += ' ';
  }
}

std::optional<std::size_t> Line::position_of(std::string_view phrase) const {
  for (std::size_t at = text_.find(phrase); at != std::string::npos; at = text_.find(phrase, at + 1)) {
    // grep puts a file's name and a colon straight before the line.
    const bool starts_word = at > 0 && (text_[at - 1] == ' ' || text_[at - 1] == ':');
    if (starts_word && text_[at + phrase.size()] == ' ') return std::count(text_.data(), &text_[at], ' ') - 1;
  }
  return std::nullopt;
}

std::string_view Line::after(std::string_view phrase) const {
  const std::size_t at = position_of(phrase).value_or(words_.size()) + std::ranges::count(phrase, ' ') + 1;
  return at < words_.size() ? std::string_view(words_[at]) : std::string_view();
}

std::string_view Line::before(std::string_view phrase) const {
  const std::size_t at = position_of(phrase).value_or(0);
  return at > 0 ? std::string_view(words_[at - 1]) : std::string_view();
}

std::vector<Figure> Line::figures() const {
  std::vector<Figure> found;
  for (std::size_t i = labels_; i < words_.size(); ++i) {
    std::string word = words_[i];
    if (text::contains(word, ",")) {
      // A size is whole, and the benchmarks never print three decimals.
      const std::size_t comma = word.rfind(',');
      const bool groups_digits = word.size() - comma == 4 || word.find('.', comma) != std::string::npos;
      std::erase(word, groups_digits ? ',' : '.');
      std::ranges::replace(word, ',', '.');
    }
    const auto figure = to_figure(word);
    if (!figure) break;
    found.push_back(*figure);
  }
  return found;
}

std::optional<Figure> to_figure(std::string_view word) {
  const auto value = text::to_number(word);
  if (!value) return std::nullopt;
  const std::size_t digits_end = std::min(word.find_first_of("eE"), word.size());
  const std::size_t point = word.find('.');
  const double decimals = point < digits_end ? static_cast<double>(digits_end - point - 1) : 0;
  const double exponent = text::to_number(text::trimmed(word.substr(digits_end), "eE+")).value_or(0);
  return Figure{*value, 0.5 * std::pow(10, std::min(exponent - decimals, 30.0))};
}

}  // namespace mpiwhy::formats::logs
