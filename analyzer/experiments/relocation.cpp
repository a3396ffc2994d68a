#include "analyzer/experiments/relocation.hpp"

#include <algorithm>

#include "formats/base/input_error.hpp"
#include "formats/secrets/words.hpp"

namespace mpiwhy::experiments {
namespace {

bool is_in_a_name(char c) { return formats::secrets::is_alphanumeric({&c, 1}, "_-.+~") || (c & 0x80) != 0; }

// At the start, after a separator, or joined to an option as in -I/path.
bool may_start_a_path(std::string_view before) {
  std::size_t start = before.size();
  while (start > 0 && is_in_a_name(before[start - 1])) --start;
  return start == before.size() || (before[start] == '-' && (start == 0 || before[start - 1] != '/'));
}

}  // namespace

Relocation::Relocation(std::vector<std::string> spellings, std::string copy)
    : spellings_(std::move(spellings)), copy_(std::move(copy)) {
  std::ranges::sort(spellings_, std::greater(), &std::string::size);
}

std::string Relocation::in_word(std::string_view text) const {
  std::string moved;
  std::size_t done = 0;
  for (std::size_t at = text.find('/'); at != std::string::npos;
       at = text.find('/', std::max(at + 1, done))) {
    const auto spelling = std::ranges::find_if(spellings_, [&](const std::string& name) {
      const std::size_t end = at + name.size();
      return text.substr(at).starts_with(name) && (end == text.size() || !is_in_a_name(text[end]));
    });
    if (spelling == spellings_.end() || !may_start_a_path(text.substr(0, at))) continue;
    moved.append(text.substr(done, at - done)).append(copy_);
    done = at + spelling->size();
  }
  return moved.append(text.substr(done));
}

std::string Relocation::in_script(std::string_view text) const {
  std::string moved = in_word(text);
  const auto needs_quotes = [&](char c) {
    return !is_in_a_name(c) && spellings_[0].find(c) == std::string::npos;
  };
  if (moved != text && std::ranges::any_of(copy_, needs_quotes))
    throw formats::InputError(
        copy_,
        "a script or input file names the working folder, and this name cannot stand in "
        "its place there; give -o a folder with a plain name");
  return moved;
}

}  // namespace mpiwhy::experiments
