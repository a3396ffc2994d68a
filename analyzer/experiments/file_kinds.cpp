#include "analyzer/experiments/file_kinds.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <regex>

#include "analyzer/experiments/files.hpp"
#include "formats/folder/listing.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::experiments {

namespace fs = std::filesystem;

// On some file systems every file may be executed.
bool may_be_output(const fs::path& path) {
  if (access(path.c_str(), W_OK) != 0) return false;
  std::error_code unknown;
  if (!fs::is_regular_file(path, unknown)) return fs::is_directory(path, unknown);
  const std::string start = formats::folder::read_file(path, 4);
  return !start.starts_with("#!") && start != "\177ELF";
}

bool is_written_by_an_experiment(const fs::path& file) {
  static const std::regex ours(
      R"((\d+x\d+(x\d+)?|run)(-\d+)?(\.\d+)?\.(log|started|finished)|tune(\.\d+)?\.json|\.sweep-\w+)");
  std::error_code unknown;
  return std::regex_match(file.filename().string(), ours) || fs::equivalent(file, "/dev/stdout", unknown) ||
         fs::equivalent(file, "/dev/stderr", unknown);
}

bool is_log_of_an_experiment(const fs::path& file) {
  const std::string text = small_text_of(file);
  return std::ranges::any_of(
      std::array{"mpiwhy: sweep will run", "mpiwhy: tune will run", "mpiwhy scaling\n\n"},
      [&](const char* printed) { return formats::text::contains(text, printed); });
}

std::string small_text_of(const fs::path& file) {
  std::error_code unknown;
  std::string text = fs::file_size(file, unknown) <= largest_small_text ? contents_of(file) : "";
  return text.find('\0') == std::string::npos ? text : "";
}

}  // namespace mpiwhy::experiments
