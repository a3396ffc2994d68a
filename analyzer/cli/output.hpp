#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/cli/command_line.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::cli {

// A command's own options, followed by --format and -o.
std::vector<Option> with_output_options(std::vector<Option> options = {});

// For a command whose answer has details.
inline Option all_option() { return {"all", "", "print all the details too, which a page always has"}; }

// Where an analysis command's answer goes. Make it before the analysis, so that a mistake shows at once.
class Output {
 public:
  explicit Output(const CommandLine& line);

  bool shows_pictures() const { return is_page(); }
  bool is_page() const { return format_ == "html"; }
  void emit(const views::Answer& answer) const;

 private:
  std::string rendered(const views::Answer& answer) const;
  // Takes the warnings that one screen has no room for out of `warnings`.
  std::string as_text(const views::Answer& answer, std::vector<std::string>& warnings) const;

  std::optional<std::string> path_;
  std::string format_;
  bool details_;
};

// Both go to standard error, with control characters made harmless.
void print_warning(std::string_view text);
void print_error(std::string_view text);

// Empty unless the descriptor is a terminal that understands escape sequences.
std::optional<std::size_t> terminal_columns(int descriptor);

}  // namespace mpiwhy::cli
