#include "analyzer/benchmarks/check.hpp"

#include <algorithm>

#include "analyzer/cli/commands/command.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/quantities.hpp"

namespace mpiwhy::commands {

int run_check(const std::vector<std::string>& words) {
  const auto line = cli::parse(
      {.command = "mpiwhy check",
       .arguments = "LOG...",
       .about = "Reads the output of the Intel MPI Benchmarks, the OSU micro-benchmarks or NAMD, and finds "
                "rates that\n"
                "the link cannot carry, that overflowed, or that disagree with their own times.\n"
                "The exit status is 1 if it finds one.",
       .options = cli::with_output_options(
           {{"link", "RATE", "what one host's link carries in each direction, such as 100Gbit"},
            {"hosts", "N", "how many hosts the ranks were on, for benchmarks that sum over pairs"}}),
       .examples = {"mpiwhy check imb.txt --link 100Gbit",
                    "mpiwhy check osu_mbw_mr.txt --link 200Gbit --hosts 4"},
       .most_arguments = cli::any_number},
      words);
  if (!line) return exit_done;
  const cli::Output output(*line);
  const benchmarks::Network network{cli::bytes_per_second(*line, "link"), cli::count(*line, "hosts")};
  std::vector<benchmarks::CheckedLog> checked;
  for (const std::string& path : line->arguments)
    checked.push_back(
        benchmarks::check(formats::logs::read_log(formats::text::read_text_file(path)), network));
  output.emit(benchmarks::answer_for(checked, network));
  return std::ranges::any_of(checked, &benchmarks::CheckedLog::fault_count) ? exit_fault_found : exit_done;
}

}  // namespace mpiwhy::commands
