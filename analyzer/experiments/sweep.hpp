#pragma once

#include "analyzer/experiments/runner.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::experiments {

struct SweepRun {
  std::string layout, name;
  launch::Layout wanted;
  launch::JobCommand job;
};

// The layouts take turns, so that a drift in the hosts' speed touches all alike.
std::vector<SweepRun> plan_sweep(const launch::JobCommand& job, std::span<const launch::Layout> layouts,
                                 std::span<const std::string> hosts, std::uint32_t repeats);

// Warnings for the user's options that a layout replaces, or may not fit.
std::vector<std::string> conflicts_in(std::span<const SweepRun> plan);

struct Swept {
  std::vector<Run> runs;                 // all that finished
  std::vector<const SweepRun*> planned;  // beside those
  bool has_new_runs = false;
  FileLock lock{nullptr, nullptr};  // of the folder
};

// Runs those that the folder does not have yet.
// Throws InputError if the folder holds the runs of another command, or from other files.
Swept sweep(Runner& runner, std::span<const SweepRun> plan);

// Of a run that has finished.
std::filesystem::file_time_type start_of(const Runner& runner, const SweepRun& run);

// What --dry-run prints. It refers to its arguments.
views::Answer answer_for(const Runner& runner, std::span<const SweepRun> plan);

// A Slurm script that runs `command` in an allocation that each layout fits.
std::string batch_script(const launch::JobCommand& job, std::span<const launch::Layout> layouts,
                         std::span<const std::string> command, const std::string& input);

}  // namespace mpiwhy::experiments
