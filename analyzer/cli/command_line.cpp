#include "analyzer/cli/command_line.hpp"

#include <fmt/format.h>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <iostream>

namespace mpiwhy::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;

po::options_description described(const Syntax& syntax) {
  po::options_description description("Options", help_width, help_width * 2 / 3);
  for (const Option& option : syntax.options) {
    if (option.value.empty()) {
      description.add_options()(option.name.c_str(), option.help.c_str());
    } else {
      description.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                                option.help.c_str());
    }
  }
  description.add_options()("help,h", "show this help");
  return description;
}

void print_help(const Syntax& syntax) {
  std::cout << "Usage: " << syntax.command << " [OPTIONS] " << syntax.arguments << "\n\n"
            << syntax.about << "\n\n"
            << described(syntax);
  if (!syntax.examples.empty()) std::cout << "\nExamples:\n";
  for (const std::string& example : syntax.examples) std::cout << "  " << example << '\n';
}

// Takes an option with the word after it. Boost itself refuses a value that could name an option.
std::vector<po::option> take_option(const po::options_description& description,
                                    std::vector<std::string>& words) {
  const std::string& word = words.front();
  if (!word.starts_with('-') || words.size() < 2) return {};
  std::vector<std::string> names;
  if (word.starts_with("--")) {
    names = {word.substr(2)};
  } else {
    for (const char letter : word.substr(1)) names.push_back({'-', letter});  // as in -qo DIR
  }
  std::vector<po::option> taken;
  for (const std::string& name : names) {
    const auto* option = name.empty() ? nullptr : description.find_nothrow(name, false);
    const bool is_last = &name == &names.back();
    if (option == nullptr || (option->semantic()->max_tokens() > 0) != is_last) return {};
    taken.emplace_back(option->long_name(), is_last ? std::vector{words[1]} : std::vector<std::string>());
  }
  if (!taken.empty()) words.erase(words.begin(), words.begin() + 2);
  return taken;
}

std::vector<po::option> take_command(std::vector<std::string>& words) {
  std::vector<po::option> taken;
  for (const std::string& word : words) {
    po::option& argument = taken.emplace_back();
    argument.value = argument.original_tokens = {word};
  }
  words.clear();
  return taken;
}

CommandLine read_words(const Syntax& syntax, const std::vector<std::string>& words) {
  const po::options_description description = described(syntax);
  po::command_line_parser parser(words);
  // An abbreviation that works today would break when a later release adds an option.
  parser.options(description)
      .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing);
  // Boost offers each word to this first.
  parser.extra_style_parser([&](std::vector<std::string>& rest) {
    const bool begins_command = syntax.runs_a_command && !rest.front().starts_with('-');
    return begins_command ? take_command(rest) : take_option(description, rest);
  });
  CommandLine line;
  for (const po::option& option : parser.run().options) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (option.string_key.empty()) {
      line.arguments.push_back(value);
    } else if (line.options.emplace(option.string_key, value).first->second != value) {
      throw po::error(fmt::format("--{} was given twice", option.string_key));
    } else {
      line.arguments_before.emplace(option.string_key, line.arguments.size());
    }
  }
  return line;
}

}  // namespace

std::optional<std::string> CommandLine::value(const std::string& name) const {
  return has(name) ? std::optional(options.at(name)) : std::nullopt;
}

std::optional<CommandLine> parse(const Syntax& syntax, const std::vector<std::string>& words) {
  CommandLine line;
  try {
    line = read_words(syntax, words);
  } catch (const po::error& error) {
    throw UsageError(fmt::format("{}; see {} --help", error.what(), syntax.command));
  }
  if (line.has("help")) {
    print_help(syntax);
    return std::nullopt;
  }
  const std::size_t given = line.arguments.size();
  if (given < syntax.fewest_arguments || given > syntax.most_arguments) {
    throw UsageError(fmt::format("too {} arguments. Usage: {} [OPTIONS] {}",
                                 given < syntax.fewest_arguments ? "few" : "many", syntax.command,
                                 syntax.arguments));
  }
  return line;
}

}  // namespace mpiwhy::cli
