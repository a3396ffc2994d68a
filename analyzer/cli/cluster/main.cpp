#include <fmt/format.h>
#include <tbb/global_control.h>

#include "analyzer/cli/cluster/mpi_exchange.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/report_command.hpp"

namespace mpiwhy {
namespace {

constexpr const char* overview =
    "mpiwhy-mpi is `mpiwhy report` for a trace too large for one machine. Each worker reads its share of "
    "the\n"
    "trace's ranks.\n\nUsage: mpirun -np WORKERS mpiwhy-mpi report TRACE [OPTIONS]\n\n"
    "Example:\n  srun -n 16 mpiwhy-mpi report run1 --format html -o run1.html\n";

int run_worker(const std::vector<std::string>& words, Exchange& exchange) {
  const std::string command = words.empty() ? "" : words[0];
  if (command == "report") {
    cli::report("mpiwhy-mpi", {words.begin() + 1, words.end()}, exchange);
    return cli::exit_done;
  }
  const bool asked = command == "--help" || command == "-h" || command == "--version";
  if (exchange.self() == 0) {
    fmt::print(asked ? stdout : stderr, "{}",
               command == "--version" ? "mpiwhy-mpi " MPIWHY_VERSION "\n" : overview);
  }
  return asked ? cli::exit_done : cli::exit_bad_input;
}

}  // namespace
}  // namespace mpiwhy

int main(int argc, char** argv) {
  using namespace mpiwhy;
  // The launcher has already filled the cores.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  MpiExchange exchange;
  try {
    return run_worker({argv + 1, argv + argc}, exchange);
  } catch (const SharedError& error) {
    if (exchange.self() == 0) cli::print_error(error.what());
  } catch (const std::exception& error) {
    cli::print_error(message_of(error));
    if (exchange.workers() > 1) MpiExchange::abort(cli::exit_bad_input);
  }
  return cli::exit_bad_input;
}
