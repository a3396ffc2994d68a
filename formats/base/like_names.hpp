#pragma once

// Files whose names differ only in their numbers, such as the ranks' or the steps' own, are alike.

#include <string>
#include <vector>

namespace mpiwhy {

// Text and numbers in turn, starting with text. A number may be "12", "0.005" or "1e-05".
inline std::vector<std::string_view> parts_of_name(std::string_view path) {
  constexpr std::string_view digits = "0123456789";
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; (begin = path.find_first_of(digits)) != std::string_view::npos;) {
    std::size_t end = begin;
    for (bool goes_on = true; goes_on;) {
      end = std::min(path.find_first_not_of(digits, end), path.size());
      const std::string_view rest = path.substr(end);
      const std::size_t joint = rest.starts_with('.')                              ? 1
                                : rest.starts_with("e-") || rest.starts_with("e+") ? 2
                                                                                   : 0;
      goes_on = joint > 0 && rest.find_first_of(digits) == joint;
      if (goes_on) end += joint;
    }
    parts.insert(parts.end(), {path.substr(0, begin), path.substr(begin, end - begin)});
    path.remove_prefix(end);
  }
  parts.push_back(path);
  return parts;
}

// The same for like names.
inline std::string family_of(std::string_view path) {
  const std::vector<std::string_view> parts = parts_of_name(path);
  std::string family;
  for (std::size_t i = 0; i < parts.size(); ++i) family += i % 2 == 0 ? parts[i] : "\n";
  return family;
}

// For like names, at least one: with a * for each number in which they differ.
template <typename Names>
std::string pattern_of(const Names& names) {
  std::vector<std::string_view> common = parts_of_name(*names.begin());
  for (const std::string& name : names) {
    const std::vector<std::string_view> parts = parts_of_name(name);
    for (std::size_t i = 0; i < common.size(); ++i) {
      if (parts[i] != common[i]) common[i] = "*";
    }
  }
  std::string pattern;
  for (const std::string_view part : common) pattern += part;
  return pattern;
}

}  // namespace mpiwhy
