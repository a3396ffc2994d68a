#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mpiwhy::formats::secrets {

using IsFile = std::function<bool(const std::string&)>;

// As many words, with only the names of options and variables, harmless values, and existing files.
std::vector<std::string> screened(std::span<const std::string> words, const IsFile& is_file);

// As a trace has them: parted by spaces, with a backslash before a word's own spaces and backslashes.
std::string joined(std::span<const std::string> words);
std::vector<std::string> words_in(std::string_view line);

bool is_masked(std::string_view word);

// Whether both may stand for the same text, with anything in place of a mask.
bool may_be_equal(std::string_view a, std::string_view b);

}  // namespace mpiwhy::formats::secrets
