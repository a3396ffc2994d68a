#pragma once

#include "analyzer/experiments/runner.hpp"
#include "analyzer/model/finding.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::experiments {

inline constexpr std::string_view repeat_outcome = "a repeat";

struct Trial {
  std::string name;    // of its trace
  std::string change;  // in words
  launch::JobCommand job;
  std::optional<double> wall, predicted;
  // The wall times without its fix and with it; medians, if both were run again.
  std::optional<double> before, after;
  std::optional<bool> same_work;  // as the best run until then; empty if it did not finish
  bool kept = false;
  std::string outcome;
};

struct Tuning {
  std::vector<Trial> runs;
  std::size_t best = 0;
  double wall_as_given = 0, best_wall = 0;
  std::vector<Finding> left;  // in the best run
  std::string ending;         // why it stopped, as a sentence
  std::vector<std::string> warnings;
  std::vector<std::string> recorder;  // of a dry run: its words before the program
};

struct TuneLimits {
  std::uint32_t runs = 0;
  bool may_change_ranks = false;
};

// `keep` gets the results after each run. Throws InputError if the job does not run as it is given.
Tuning tune(Runner& runner, const launch::JobCommand& job, const TuneLimits& limits,
            const std::function<void(const Tuning&)>& keep);
Tuning plan_tuning(const Runner& runner, const launch::JobCommand& job, const TuneLimits& limits);

// The folder that was asked for, or a new one if that has any run's name: a trace is never overwritten.
std::filesystem::path folder_for_tuning(const std::filesystem::path& asked);

// For a page or a file, which may be passed on.
Tuning screened(Tuning tuning);

// It refers to `tuning`.
views::Answer answer_for(const Tuning& tuning);

}  // namespace mpiwhy::experiments
