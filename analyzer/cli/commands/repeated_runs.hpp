#pragma once

// What `tune` and `sweep` share. Their -o is the folder of the traces, so the answer goes to standard output.

#include "analyzer/cli/output.hpp"
#include "analyzer/experiments/runner.hpp"

namespace mpiwhy::commands {

std::vector<cli::Option> with_bench_options(std::vector<cli::Option> options,
                                            const std::string& usual_folder);
experiments::RunnerOptions runner_options(const cli::CommandLine& line, const std::string& usual_folder);
// Throws if the runs cannot have their copies of the working folder. A dry run only warns.
void check_copying(experiments::Runner& runner, const cli::CommandLine& line);
cli::Output output_beside_bench(cli::CommandLine line);

// As a shell gives it for a command that a signal ended.
int exit_status_of(experiments::Runner& runner);

}  // namespace mpiwhy::commands
