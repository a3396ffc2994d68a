#include "analyzer/cli/traces.hpp"

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/model/words.hpp"

namespace mpiwhy::commands {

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
  const auto recovery = cli::recover(line->arguments[0]);
  for (const std::string& warning : recovery.warnings) cli::print_warning(warning);
  fmt::print("{}{} Next: mpiwhy report {}\n",
             recovery.built ? fmt::format("Built the archive of a {}-rank job.", recovery.ranks)
                            : "The archive is up to date.",
             recovery.journals_kept ? " The journals are kept, as some are missing or damaged." : "", folder);
  return exit_done;
}

}  // namespace mpiwhy::commands
