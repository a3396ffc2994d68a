#include <fmt/format.h>

#include <exception>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/report_command.hpp"
#include "analyzer/timelines/memory.hpp"

namespace mpiwhy::commands {
namespace {

int run_report(const std::vector<std::string>& words) {
  SoleWorker worker;
  cli::report("mpiwhy", words, worker);
  return exit_done;
}

struct Command {
  std::string_view name;
  std::string_view summary;
  int (*run)(const std::vector<std::string>& words);
};

constexpr auto all_commands = std::to_array<Command>({
    {"record", "run an MPI program and record it", run_record},
    {"report", "say where one run's time went, and why", run_report},
    {"summary", "many jobs at a glance: which lost most core-hours, and to what", run_summary},
    {"tune", "try the fixes, and find the command that runs the job fastest", run_tune},
    {"sweep", "run a job on several layouts, and say which to ask for", run_sweep},
    {"scaling", "why the same job does not get faster with more ranks", run_scaling},
    {"diff", "why one run is slower than another", run_diff},
    {"check", "can these benchmark numbers be true?", run_check},
    {"predict", "what another network or placement would save", run_predict},
    {"export", "write a trace for Perfetto, or as CSV", run_export},
    {"recover", "build the archive of a job that was killed", run_recover},
    {"doctor", "can this program be recorded on this host?", run_doctor},
});

void print_overview(std::FILE* out) {
  fmt::print(out,
             "mpiwhy says why an MPI job is slow, and what to try.\n\nUsage: mpiwhy COMMAND [OPTIONS]\n\n");
  for (const Command& command : all_commands) fmt::print(out, "  {:<9}{}\n", command.name, command.summary);
  fmt::print(out,
             "\nExample:\n  mpirun -np 8 mpiwhy record -o run1 ./app\n  mpiwhy report run1\n\n"
             "mpiwhy COMMAND --help shows a command's options and more examples.\n");
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_overview(stderr);
    return cli::exit_bad_input;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview(stdout);
    return exit_done;
  }
  if (words[0] == "--version") {
    fmt::print("mpiwhy {}\n", MPIWHY_VERSION);
    return exit_done;
  }
  for (const Command& command : all_commands) {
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
    mpiwhy::cli::print_error(mpiwhy::message_of(error));
    return mpiwhy::cli::exit_bad_input;
  }
}
