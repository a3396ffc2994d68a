#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "analyzer/cli/output.hpp"
#include "analyzer/cli/sink.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/render.hpp"

namespace mpiwhy::cli {
namespace {

constexpr std::array<std::string_view, 4> answer_formats = {"text", "json", "csv", "html"};

// They share the screen with the answer.
std::string& printed_errors() {
  static std::string text;
  return text;
}

std::string format_by_ending(std::string_view path) {
  for (const std::string_view format : answer_formats) {
    if (path.ends_with(fmt::format(".{}", format))) return std::string(format);
  }
  return "text";
}

views::TextStyle style_for_standard_output() {
  views::TextStyle style;
  if (const auto columns = terminal_columns(STDOUT_FILENO)) {
    const char* const no_colour = std::getenv("NO_COLOR");
    style.width = std::min(*columns, style.width);
    style.colour = no_colour == nullptr || *no_colour == '\0';
  }
  return style;
}

}  // namespace

std::vector<Option> with_output_options(std::vector<Option> options) {
  options.push_back({"format", "FORMAT", "text, json, csv or html (default: by FILE's ending, or text)"});
  options.push_back({"output,o", "FILE", "write the result to FILE"});
  return options;
}

Output::Output(const CommandLine& line)
    : path_(output_path(line)),
      format_(line.value("format").value_or(format_by_ending(path_.value_or("")))),
      details_(line.has("all")) {
  if (std::ranges::find(answer_formats, format_) == answer_formats.end())
    throw UsageError(fmt::format("--format needs text, json, csv or html, not '{}'", format_));
}

void Output::emit(const views::Answer& answer) const {
  std::vector<std::string> warnings = answer.warnings;
  const std::string text = format_ == "text" ? as_text(answer, warnings) : rendered(answer);
  for (const std::string& warning : warnings) print_warning(warning);
  Sink sink(path_);
  sink.write(text);
  sink.close();
}

std::string Output::rendered(const views::Answer& answer) const {
  if (format_ == "json") return views::to_json_text(answer);
  if (format_ == "csv") return views::to_csv(answer.csv());
  return views::to_html(answer);
}

std::string Output::as_text(const views::Answer& answer, std::vector<std::string>& warnings) const {
  views::TextStyle style = path_ ? views::TextStyle{} : style_for_standard_output();
  style.details = details_;
  if (details_ || !answer.screen) return views::to_text(answer.document(), style);
  const std::size_t taken = std::min(lines::height_of(printed_errors(), style.width), lines::per_screen);
  views::Screen screen = answer.screen(style.width, lines::per_screen - taken);
  warnings = std::move(screen.warnings);
  return views::to_text(screen.document, style);
}

void print_warning(std::string_view text) { print_error(fmt::format("warning: {}", text)); }

void print_error(std::string_view text) {
  const std::string line = fmt::format("mpiwhy: {}\n", words::harmless(text));
  std::fputs(line.c_str(), stderr);
  printed_errors() += line;
}

std::optional<std::size_t> terminal_columns(int descriptor) {
  const char* const type = std::getenv("TERM");
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || (type != nullptr && std::string_view(type) == "dumb"))
    return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace mpiwhy::cli
