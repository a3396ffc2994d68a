#include <fmt/format.h>

#include <filesystem>

#include "analyzer/cli/command_line.hpp"
#include "analyzer/cli/commands/command.hpp"
#include "analyzer/launch/running/preload.hpp"
#include "formats/journal/options.hpp"

namespace mpiwhy::commands {

int run_record(const std::vector<std::string>& words) {
  namespace journal = formats::journal;
  const auto line = cli::parse(
      {.command = "mpiwhy record",
       .arguments = "[--] COMMAND...",
       .about = "Runs an unmodified MPI program and records its MPI calls. It works inside a launcher or "
                "around it, and exits with the command's status. An earlier trace is never overwritten.",
       .options =
           {{"output,o", "DIR", "the trace folder; default mpiwhy-PROGRAM (MPIWHY_OUTPUT)"},
            {"max-size", "SIZE",
             "largest trace of one rank, which is thinned to fit; default 1G, and 16G for all ranks "
             "(MPIWHY_MAX_SIZE)"},
            {"long", "",
             "a small trace: exact totals, and the timeline in windows from the start (MPIWHY_LONG=1)"},
            {"keep", "SIZE", "--long, with this largest trace of one rank; default 16M (MPIWHY_KEEP)"},
            {"every-call", "",
             "never count calls or thin the trace; it ends at --max-size (MPIWHY_EVERY_CALL=1)"},
            {"fold-polls", "",
             "store runs of failed tests and probes as regions from a site's first poll on "
             "(MPIWHY_FOLD_POLLS=1)"},
            {"clock", "CLOCK", "auto, or monotonic to avoid the cycle counter (MPIWHY_CLOCK)"},
            {"journal", "HOW",
             "auto, mapped or copied: how the latest calls reach the folder (MPIWHY_JOURNAL)"},
            {"sample-rate", "HZ",
             "looks at each thread's code a second of its CPU time, default 100; 0 for none "
             "(MPIWHY_SAMPLE_RATE)"},
            {"sampler", "HOW", "auto, perf or timer (MPIWHY_SAMPLER)"},
            {"quiet,q", "", "print nothing unless something goes wrong (MPIWHY_QUIET=1)"}},
       .examples = {"mpirun -np 8 mpiwhy record -o run1 ./app input.dat", "srun mpiwhy record ./app",
                    "mpiwhy record -o run1 -- mpirun -np 8 ./app input.dat"},
       .most_arguments = cli::any_number,
       .runs_a_command = true},
      words);
  if (!line) return exit_done;

  launch::Variables variables;
  if (const auto folder = line->value("output")) {
    if (folder->empty()) throw cli::UsageError("--output needs the name of a folder");
    variables[journal::output_variable] = std::filesystem::absolute(*folder);
  }
  if (const auto size = line->value("max-size")) {
    if (!journal::parse_size(*size))
      throw cli::UsageError(fmt::format("--max-size: '{}' is not a size such as 500M or 2G", *size));
    variables[journal::max_size_variable] = *size;
  }
  if (const auto size = line->value("keep")) {
    if (journal::parse_size(*size).value_or(0) < journal::least_keep)
      throw cli::UsageError(fmt::format("--keep: '{}' is not a size of at least 2M", *size));
    variables[journal::keep_variable] = *size;
  }
  if (line->has("long")) variables[journal::long_variable] = "1";
  if (const auto clock = line->value("clock")) {
    if (*clock != "auto" && *clock != "monotonic")
      throw cli::UsageError(fmt::format("--clock: '{}' is neither auto nor monotonic", *clock));
    variables[journal::clock_variable] = *clock;
  }
  if (const auto keeping = line->value("journal")) {
    if (*keeping != "auto" && *keeping != "mapped" && *keeping != "copied")
      throw cli::UsageError(fmt::format("--journal: '{}' is none of auto, mapped and copied", *keeping));
    variables[journal::journal_variable] = *keeping;
  }
  if (const auto rate = line->value("sample-rate")) {
    if (!journal::parse_sample_rate(*rate))
      throw cli::UsageError(fmt::format("--sample-rate: '{}' is not a whole number from 0 to {}", *rate,
                                        journal::highest_sample_rate));
    variables[journal::sample_rate_variable] = *rate;
  }
  if (const auto sampler = line->value("sampler")) {
    if (*sampler != "auto" && *sampler != "perf" && *sampler != "timer")
      throw cli::UsageError(fmt::format("--sampler: '{}' is none of auto, perf and timer", *sampler));
    variables[journal::sampler_variable] = *sampler;
  }
  if (line->has("fold-polls")) variables[journal::fold_polls_variable] = "1";
  if (line->has("every-call")) {
    for (const char* other : {"long", "keep", "fold-polls"}) {
      if (line->has(other))
        throw cli::UsageError(fmt::format("--every-call and --{} exclude each other", other));
    }
    variables[journal::every_call_variable] = "1";
  }
  if (line->has("quiet")) variables[journal::quiet_variable] = "1";
  launch::run_recorded(line->arguments, variables);
}

}  // namespace mpiwhy::commands
