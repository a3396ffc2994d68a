#include "analyzer/commands/command.hpp"
#include "analyzer/reporting/report_command.hpp"

namespace mpiwhy::commands {
namespace {

int run_report(const std::vector<std::string>& words) {
  SoleWorker worker;
  reporting::report("mpiwhy", words, worker);
  return exit_done;
}

const Registration report_command({20, "report", "say where one run's time went, and why", run_report});

}  // namespace
}  // namespace mpiwhy::commands
