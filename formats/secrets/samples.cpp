#include "formats/secrets/samples.hpp"

#include "formats/secrets/words.hpp"

namespace mpiwhy::formats::secrets {
namespace {

constexpr std::string_view shells = "sh bash dash ksh zsh";

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Of the NAME=VALUE that the command starts with. 0 if there is none, or if only a shell could find its end.
std::size_t assignment_length(std::string_view command) {
  const std::size_t equals = command.find('=');
  if (equals == std::string_view::npos || !is_alphanumeric(command.substr(0, equals), "_")) return 0;
  char quote = '\0';
  for (std::size_t i = equals; i < command.size(); ++i) {
    const char c = command[i];
    if (quote != '\0' && c == quote)
      quote = '\0';
    else if (quote != '\'' && (c == '\\' || c == '$' || c == '`'))
      return 0;
    else if (quote == '\0' && (c == '\'' || c == '"'))
      quote = c;
    else if (quote == '\0' && !is_alphanumeric({&c, 1}, "=_-+.,:/@%?!*^~#"))
      return c == ' ' ? i : 0;
  }
  return 0;
}

// Empty if in doubt.
std::string_view first_program(std::string_view command) {
  for (std::size_t length = 1; length > 0; command.remove_prefix(length)) {
    while (command.starts_with(' ')) command.remove_prefix(1);
    length = assignment_length(command);
  }
  const std::string_view word = command.substr(0, command.find_first_of(" \t\n;|&"));
  return is_alphanumeric(word, "_-+./") ? last_part(word) : "";
}

}  // namespace

std::string program_name(std::span<const std::string> words, std::string_view executable) {
  const std::string_view name = words.empty() ? "" : last_part(words[0]);
  if (is_listed(name, shells)) {
    const std::size_t command = words.size() > 3 && words[2] == "--" ? 3 : 2;
    const std::string_view program =
        words.size() > 2 && words[1] == "-c" ? first_program(words[command]) : "";
    return std::string(program.empty() ? name : program);
  }
  // A process may write any title over its first word. python3 is the start of python3.11.
  const std::string_view file = last_part(executable);
  return std::string(!name.empty() && (file.starts_with(name) || is_common_program(name)) ? name : file);
}

bool is_common_program(std::string_view name) {
  return is_listed(name, shells) ||
         is_listed(
             name,
             "awk bzip2 cat cc cd convert cp curl date dd env ffmpeg find gcc git gnuplot grep gunzip gzip "
             "ln ls make mkdir mpiexec mpirun mv perl pigz python python3 rm rsync scp sed sleep sort srun "
             "ssh sync tar touch unzip wget xz zip zstd");
}

std::string screened_path(std::string_view path) {
  const std::size_t odd = path.find_first_of(":?");
  if (odd == std::string_view::npos) return std::string(path);
  return std::string(path.substr(0, path.rfind('/', odd) + 1)).append(mask);
}

}  // namespace mpiwhy::formats::secrets
