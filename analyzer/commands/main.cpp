#include <fmt/format.h>

#include <exception>

#include "analyzer/cli/output.hpp"
#include "analyzer/commands/command.hpp"

namespace mpiwhy::commands {
namespace {

void print_overview(std::FILE* out) {
  fmt::print(out,
             "mpiwhy says why an MPI job is slow, and what to try.\n\nUsage: mpiwhy COMMAND [OPTIONS]\n\n");
  for (const Command& command : registered_commands())
    fmt::print(out, "  {:<9}{}\n", command.name, command.summary);
  fmt::print(out,
             "\nExample:\n  mpirun -np 8 mpiwhy record -o run1 ./app\n  mpiwhy report run1\n\n"
             "mpiwhy COMMAND --help shows a command's options and more examples.\n");
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_overview(stderr);
    return exit_bad_input;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview(stdout);
    return exit_done;
  }
  if (words[0] == "--version") {
    fmt::print("mpiwhy {}\n", MPIWHY_VERSION);
    return exit_done;
  }
  for (const Command& command : registered_commands()) {
    if (command.name == words[0]) return command.run({words.begin() + 1, words.end()});
  }
  throw UsageError(fmt::format("there is no command '{}'; see mpiwhy --help", words[0]));
}

}  // namespace
}  // namespace mpiwhy::commands

int main(int argc, char** argv) {
  try {
    return mpiwhy::commands::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    mpiwhy::cli::print_error(error.what());
    return mpiwhy::commands::exit_bad_input;
  }
}
