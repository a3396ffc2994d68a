#include "formats/convert/recover.hpp"

#include <fmt/format.h>

#include "analyzer/cli/output.hpp"
#include "analyzer/commands/command.hpp"
#include "analyzer/values/words.hpp"

namespace mpiwhy::commands {
namespace {

int run_recover(const std::vector<std::string>& arguments) {
  const auto line = cli::parse(
      {.command = "mpiwhy recover",
       .arguments = "DIR",
       .about = "Builds the archive of a job that was killed, crashed or never called MPI_Finalize, from the "
                "journals in its trace folder. It is safe to interrupt, and to run again.",
       .examples = {"mpiwhy recover run1"}},
      arguments);
  if (!line) return exit_done;

  const std::string folder = words::harmless(line->arguments[0]);
  const auto recovery = formats::convert::recover(line->arguments[0]);
  for (const std::string& warning : recovery.warnings) cli::print_warning(warning);
  fmt::print("{}{} Next: mpiwhy report {}\n",
             recovery.built ? fmt::format("Built the archive of a {}-rank job.", recovery.ranks)
                            : "The archive is up to date.",
             recovery.journals_kept ? " The journals are kept, as some are missing or damaged." : "", folder);
  return exit_done;
}

const Registration recover_command({70, "recover", "build the archive of a job that was killed",
                                    run_recover});

}  // namespace
}  // namespace mpiwhy::commands
