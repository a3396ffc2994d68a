#include "analyzer/libraries/libraries.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "formats/archive/names.hpp"

namespace mpiwhy {
namespace {

// A shell's pattern, with "?" for a space.
class Pattern {
 public:
  explicit Pattern(std::string_view text) : text_(text), start_(text.substr(0, text.find_first_of("*?["))) {
    while (!text.empty()) {
      const std::size_t end = std::min(text.find_first_of("*?["), text.size());
      if (end > letters_.size()) letters_ = text.substr(0, end);
      const std::size_t last = text.substr(end).starts_with('[') ? text.find(']', end) : end;
      text.remove_prefix(std::min(last, text.size() - 1) + 1);
    }
  }

  // Most texts lack its plain letters, which is far quicker to see.
  bool matches(const std::string& text) const {
    return text.starts_with(start_) && text.find(letters_) != std::string::npos &&
           fnmatch(text_.c_str(), text.c_str(), 0) == 0;
  }

 private:
  std::string text_, start_, letters_;  // the last is the longest run without a wildcard
};
using Patterns = std::vector<Pattern>;

Patterns patterns_in(std::string_view text) {
  Patterns patterns;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find(' '), text.size());
    if (end > 0) patterns.emplace_back(text.substr(0, end));
  }
  return patterns;
}

bool matches(const Patterns& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const Pattern& pattern) { return pattern.matches(text); });
}

struct Library {
  std::string_view name;
  CodeKind kind;
  Patterns files, packages, sources, symbols;
  std::map<Activity, Patterns> functions, modules;
  Patterns growing;
};

std::vector<Library> read_table() {
  std::vector<Library> all;
  const auto add = [](Patterns& to, std::string_view text) {
    std::ranges::move(patterns_in(text), std::back_inserter(to));
  };
#define LIBRARY(name, kind) all.push_back({name, CodeKind::kind});
#define FILES(text) add(all.back().files, text);
#define PACKAGES(text) add(all.back().packages, text);
#define SOURCES(text) add(all.back().sources, text);
#define SYMBOLS(text) add(all.back().symbols, text);
#define EXPORTED(activity, text) add(all.back().functions[Activity::activity], text);
#define INTERNAL(activity, text) EXPORTED(activity, text)
#define MODULES(activity, text) add(all.back().modules[Activity::activity], text);
#define GROWING(text) add(all.back().growing, text);
#include "analyzer/libraries/table.def"
  return all;
}

const Library* library_with(Patterns Library::*patterns, const std::string& text) {
  static const std::vector<Library> table = read_table();
  if (text.empty()) return nullptr;
  const auto found =
      std::ranges::find_if(table, [&](const Library& library) { return matches(library.*patterns, text); });
  return found == table.end() ? nullptr : &*found;
}

}  // namespace

std::string_view python_package_of(const Place& frame) {
  constexpr std::string_view folder = "-packages/";
  const std::string_view path =
      frame.library == formats::archive::script_library ? frame.file : frame.library;
  const std::size_t at = path.rfind(folder);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = path.substr(at + folder.size());
  return rest.substr(0, rest.find_first_of("/."));
}

KnownFrame known_frame(const Place& frame) {
  const bool is_script = frame.library == formats::archive::script_library;
  const std::string name = plain_name(frame.caller), package(python_package_of(frame));
  const Library* library = library_with(&Library::files, frame.library.substr(frame.library.rfind('/') + 1));
  if (!library) library = library_with(&Library::packages, package);
  KnownFrame known{.kind = is_script ? CodeKind::interpreter
                           : library ? library->kind
                                     : CodeKind::application};
  if (!library && !is_script) library = library_with(&Library::symbols, name);
  if (!library && !(is_script && !package.empty())) library = library_with(&Library::sources, frame.file);
  known.is_installed =
      !package.empty() || frame.library.starts_with("/usr/") || frame.library.starts_with("/lib");
  if (!library) return known;
  // A template that was compiled into the program is charged as the program's.
  if (!is_script && library->kind != CodeKind::system) known.kind = library->kind;
  known.library = library->name;
  known.grows = matches(library->growing, name);
  for (const auto& [activity, patterns] : library->functions) {
    if (!known.activity && matches(patterns, name)) known.activity = activity;
  }
  for (const auto& [activity, patterns] : library->modules) {
    if (!known.activity && matches(patterns, is_script ? frame.file : frame.library))
      known.activity = activity;
  }
  return known;
}

std::string without_parameters(std::string name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  // A template's name comes with its return type, and its arguments may hold anything.
  std::size_t begin = 0, end = 0;
  for (int depth = 0; end < name.size() && (end == 0 || depth > 0 || name[end] != '('); ++end) {
    if (std::string_view(name).substr(end).starts_with("operator"))
      return name.substr(begin, name.find('(', end + 9) - begin);
    depth += name[end] == '<' ? 1 : name[end] == '>' ? -1 : 0;
    if (depth == 0 && name[end] == ' ' && name.find(">(", end) != std::string::npos) begin = end + 1;
  }
  name = name.substr(begin, end - begin);
  return name.ends_with("{lambda") ? name + '}' : name;
}

std::string plain_name(const std::string& name) {
  constexpr std::string_view thunk = "thunk to ";
  // Python's are "<module>" and "<listcomp>".
  const auto is_in_name = [](std::string_view before) {
    return before.empty() || before.ends_with("operator") || before.ends_with("operator<");
  };
  const std::size_t after_thunk = name.find(thunk);
  const std::string whole =
      without_parameters(after_thunk == std::string::npos ? name : name.substr(after_thunk + thunk.size()));
  std::string plain;
  int depth = 0;
  for (const char letter : whole) {
    if (letter == '<' && (depth > 0 || !is_in_name(plain))) ++depth;
    if (depth == 0) plain += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  return plain.substr(0, plain.find_last_not_of(' ') + 1);
}

}  // namespace mpiwhy
