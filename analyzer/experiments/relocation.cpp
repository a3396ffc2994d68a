#include "analyzer/experiments/relocation.hpp"

#include <algorithm>

#include "analyzer/experiments/working_files.hpp"
#include "analyzer/launch/variables.hpp"
#include "formats/base/input_error.hpp"
#include "formats/secrets/words.hpp"

namespace mpiwhy::experiments {
namespace {

namespace fs = std::filesystem;

constexpr const char* first_letters = "/$~\"";

bool is_in_a_name(char c) { return formats::secrets::is_alphanumeric({&c, 1}, "_-.+~") || (c & 0x80) != 0; }

// At the start, after a separator, or joined to an option as in -I/path. Not in ${A}/path, "$A"/path or
// </tag>.
bool may_start_a_path(std::string_view before) {
  if (before.ends_with('"') || before.ends_with('\'')) before.remove_suffix(1);
  if (before.ends_with('}') || before.ends_with(')') || before.ends_with('<')) return false;
  std::size_t start = before.size();
  while (start > 0 && is_in_a_name(before[start - 1])) --start;
  return start == before.size() || (before[start] == '-' && (start == 0 || before[start - 1] != '/'));
}

// With links and without, and by way of a variable, as in $SCRATCH/case.
std::vector<std::string> spellings_of(const fs::path& folder) {
  std::vector<std::string> spellings{folder};
  for (const auto& [name, value] : launch::all_inherited()) {
    std::error_code unknown;
    const fs::path parent = value.starts_with('/') ? fs::canonical(value, unknown) : "";
    if (parent.empty() || !is_within(folder, parent)) continue;
    const std::string rest = parent == folder ? "" : '/' + folder.lexically_relative(parent).string();
    spellings.push_back(value.substr(0, value.find_last_not_of('/') + 1) + rest);
    // One that names the folder itself is changed, not its uses.
    if (rest.empty() || name == "PWD") continue;
    for (const std::string& start : {'$' + name, "${" + name + '}', "\"$" + name + '"'})
      spellings.push_back(start + rest);
    if (name == "HOME") spellings.push_back('~' + rest);
  }
  std::erase(spellings, "");
  std::ranges::sort(spellings, std::greater(), &std::string::size);
  return spellings;
}

}  // namespace

Relocation::Relocation(const fs::path& folder, std::string copy)
    : folder_(folder), spellings_(spellings_of(folder)), copy_(std::move(copy)) {}

std::string Relocation::in_word(std::string_view text) const {
  std::string moved;
  std::size_t done = 0;
  for (std::size_t at = text.find_first_of(first_letters); at != std::string::npos;
       at = text.find_first_of(first_letters, std::max(at + 1, done))) {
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
  const auto needs_quotes = [&](char c) { return !is_in_a_name(c) && folder_.find(c) == std::string::npos; };
  if (moved != text && std::ranges::any_of(copy_, needs_quotes))
    throw formats::InputError(
        copy_,
        "a script or input file names the working folder, and this name cannot stand in "
        "its place there; give -o a folder with a plain name");
  return moved;
}

}  // namespace mpiwhy::experiments
