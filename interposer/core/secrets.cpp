#include "interposer/core/secrets.hpp"

#include <algorithm>
#include <string_view>

namespace mpiwhy::interposer {
namespace {

constexpr std::string_view mask = "***";
// Before a value, a name may be a path into a structure, as in db.password[0]. By itself, key.txt is no name.
constexpr std::string_view path_letters =
    ".[]abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr std::string_view name_letters = path_letters.substr(3);
// Anywhere in a name, which has _ around it and between its words. The short ones must be words of their own.
constexpr std::string_view secret_words[] = {"KEY",    "TOKEN", "SECRET", "PASSW", "PASSPHRASE", "AUTH",
                                             "CRED",   "UUID",  "JWT",    "_URI",  "COOKIE",     "LICENSE",
                                             "BEARER", "PASS_", "PWD_",   "_PW_"};

void mask_logins(std::string& text) {
  for (std::size_t start = text.find("://"); start != std::string::npos; start = text.find("://", start)) {
    start += 3;
    const std::size_t at = text.rfind('@', text.find(' ', start));
    if (at != std::string::npos && at > start) text.replace(start, at - start, mask);
  }
}

}  // namespace

bool names_a_secret(std::string name) {
  // Not toupper, which follows the application's locale.
  for (char& letter : name)
    letter = std::string_view("-.[]").find(letter) != std::string_view::npos ? '_'
             : letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A')
                                              : letter;
  name = '_' + name + '_';
  return std::ranges::any_of(secret_words, [&](auto word) { return name.find(word) != std::string::npos; });
}

// Where a value ends depends on who reads it, so all the rest goes.
std::string without_secrets(std::string text) {
  mask_logins(text);
  for (std::size_t start = text.find_first_of(path_letters); start != std::string::npos;) {
    const std::size_t end = text.find_first_not_of(path_letters, start);
    const std::size_t after = text.find_first_not_of("\"']", end);
    if (after == std::string::npos) break;
    const bool has_value = text[after] == '=' || text[after] == ':' || text[after] == ' ';
    if (has_value && names_a_secret(text.substr(start, end - start)))
      return text.substr(0, after + 1).append(mask);
    start = text.find_first_of(path_letters, end);
  }
  return text;
}

std::string without_secrets(const std::vector<std::string>& arguments) {
  std::string line;
  bool is_secret = false;
  for (const std::string& word : arguments) {
    if (&word != arguments.data()) line += ' ';
    line += is_secret ? std::string(mask) : without_secrets(word);
    const bool is_name = word.find_first_not_of(name_letters) == std::string::npos ||
                         (word.starts_with('-') && word.find('=') == std::string::npos);
    is_secret = is_name && (!is_secret || word.starts_with('-')) && names_a_secret(word);
  }
  return line;
}

}  // namespace mpiwhy::interposer
