#include "formats/secrets/arguments.hpp"

#include <algorithm>

#include "formats/secrets/settings.hpp"
#include "formats/secrets/words.hpp"

namespace mpiwhy::formats::secrets {
namespace {

// Many programs take a password after -p, and many a small count.
bool may_be_pin(std::string_view option, std::string_view value) {
  constexpr std::size_t shortest_pin = 4;
  return (option == "-p" || option == "-P") && value.size() >= shortest_pin && is_harmless(value);
}

bool is_option_name(std::string_view word) {
  constexpr std::size_t longest = 64;
  if (!word.starts_with('-') || word.size() > longest || !is_alphanumeric(word, "._-")) return false;
  if (word.starts_with("--")) return true;
  // -parallel looks just like -phunter2, so a name after one dash must be a known one.
  return word.size() <= 2 || is_harmless(word) || is_listed(word, "-password -passwd -pass -pin -token -key");
}

bool is_variable_name(std::string_view word) {
  return !word.empty() && digits.find(word[0]) == std::string_view::npos &&
         (word == as_upper_case_name(word) || (is_setting(word) && is_alphanumeric(word, "_")));
}

// As in steps=100. Digits are left out, as they are typical of a password that has an = in it.
bool is_parameter_name(std::string_view word) {
  return !word.empty() && word[0] != '-' &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_.") == std::string_view::npos;
}

// Whether the next word may be the value of a secret that this one names.
bool announces_secret(std::string_view word) {
  if (word.ends_with('=') || word.ends_with(':')) word.remove_suffix(1);
  return word.find_first_of(word.starts_with('-') ? "=" : "=./") == std::string_view::npos &&
         names_a_secret(word);
}

std::string screened_word(const std::string& word, const IsFile& is_file) {
  const auto value_of = [&](const std::string& name, const std::string& value) {
    if (names_a_secret(name) || may_be_pin(name, value)) return std::string(mask);
    return screened_value(name, value) == value || is_file(value) ? value : std::string(mask);
  };
  if (is_harmless(word) || is_option_name(word)) return word;
  // Base 64 ends with one = or two.
  if (const std::size_t equals = word.find('='); word.find_first_not_of('=', equals) != std::string::npos) {
    const std::string name = word.substr(0, equals), value = word.substr(equals + 1);
    if (is_option_name(name) || is_variable_name(name)) return name + '=' + value_of(name, value);
    if (is_parameter_name(name) && value_of(name, value) == value) return word;
  }
  if (const std::string option = word.substr(0, 2);
      option == "+p" || (option != "--" && is_option_name(option)))
    return option + value_of(option, word.substr(2));
  return is_file(word) ? word : std::string(mask);
}

}  // namespace

std::vector<std::string> screened(std::span<const std::string> words, const IsFile& is_file) {
  std::vector<std::string> kept;
  std::string_view previous;
  for (const std::string& word : words) {
    const bool is_secret = announces_secret(previous) || may_be_pin(previous, word);
    kept.push_back(is_secret ? std::string(mask) : screened_word(word, is_file));
    previous = word;
  }
  return kept;
}

std::string joined(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    if (&word != words.data()) line += ' ';
    for (const char c : word) {
      if (c == ' ' || c == '\\') line += '\\';
      line += c;
    }
  }
  return line;
}

std::vector<std::string> words_in(std::string_view line) {
  std::vector<std::string> words(line.empty() ? 0 : 1);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ')
      words.emplace_back();
    else
      words.back() += line[i] == '\\' && i + 1 < line.size() ? line[++i] : line[i];
  }
  return words;
}

bool is_masked(std::string_view word) { return word.find(mask) != std::string_view::npos; }

bool may_be_equal(std::string_view a, std::string_view b) {
  const std::size_t known = std::min(a.find(mask), b.find(mask));
  return a.substr(0, known) == b.substr(0, known);
}

}  // namespace mpiwhy::formats::secrets
