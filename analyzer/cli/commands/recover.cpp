#include "analyzer/cli/recovery.hpp"

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/model/words.hpp"
#include "formats/folder/layout.hpp"

namespace mpiwhy::commands {

int run_recover(const std::vector<std::string>& arguments) {
  const auto line = cli::parse(
      {.command = "mpiwhy recover",
       .arguments = "DIR",
       .about = "Builds the archive of a job that was killed, crashed or never called MPI_Finalize, from the "
                "journals in its trace folder. It is safe to interrupt, and to run again.",
       .options = {{"output,o", "OTHER", "build the archive in this new folder, and change nothing in DIR"}},
       .examples = {"mpiwhy recover run1", "mpiwhy recover /archive/run1 -o run1"}},
      arguments);
  if (!line) return exit_done;

  const auto other = line->value("output");
  const std::string folder = words::harmless(other.value_or(line->arguments[0]));
  const auto recovery =
      other ? cli::recover_into(*other, line->arguments[0]) : cli::recover(line->arguments[0]);
  for (const std::string& warning : recovery.warnings) cli::print_warning(warning);
  std::string kept = recovery.journals_kept && !other
                         ? " The journals are kept, as some are missing, damaged or not known to be final."
                         : "";
  if (!kept.empty() && !recovery.doubt.empty())
    kept = fmt::format(" The journals are kept, as {}; once the job is over, you may remove {}.",
                       recovery.doubt, formats::folder::work_folder(folder));
  fmt::print("{}{} Next: mpiwhy report {}\n",
             recovery.built ? fmt::format("Built the archive of a {}-rank job.", recovery.ranks)
                            : "The archive is up to date.",
             kept, folder);
  return exit_done;
}

}  // namespace mpiwhy::commands
