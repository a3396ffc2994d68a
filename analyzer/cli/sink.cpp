#include "analyzer/cli/sink.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

namespace mpiwhy::cli {
namespace {

namespace fs = std::filesystem;

bool would_destroy(const fs::path& output, const fs::path& input) {
  std::error_code ignored;
  if (!fs::is_regular_file(output, ignored)) return false;
  if (fs::equivalent(output, input, ignored)) return true;
  const fs::path target = fs::canonical(output);
  const fs::path ending = target.extension();
  if (ending == ".otf2" || ending == ".def" || ending == ".evt") return true;
  // An earlier result kept in the trace's folder may be replaced; nothing else there.
  const bool is_result = ending == ".html" || ending == ".json" || ending == ".csv" || ending == ".txt";
  return !is_result && fs::is_directory(input, ignored) &&
         target.string().starts_with((fs::canonical(input) / "").string());
}

}  // namespace

std::optional<std::string> output_path(const CommandLine& line) {
  auto path = line.value("output");
  if (!path || path == "-") return std::nullopt;
  for (const std::string& input : line.arguments) {
    if (would_destroy(*path, input))
      throw UsageError(fmt::format("-o {} would overwrite an input or a trace; choose another name", *path));
  }
  return path;
}

Sink::Sink(const std::optional<std::string>& path)
    : name_(path.value_or("standard output")), file_(path ? std::fopen(path->c_str(), "w") : stdout) {
  if (file_ == nullptr) fail();
}

Sink::~Sink() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
}

void Sink::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
}

void Sink::close() {
  std::FILE* const file = std::exchange(file_, nullptr);
  if ((file == stdout ? std::fflush(file) : std::fclose(file)) != 0) fail();
}

void Sink::fail() const { throw std::system_error(errno, std::generic_category(), name_ + ": cannot write"); }

}  // namespace mpiwhy::cli
