#pragma once

// Two benchmark logs size by size, or two NAMD logs by start-up and time per step.

#include <optional>
#include <string>
#include <vector>

#include "analyzer/benchmarks/check.hpp"
#include "analyzer/model/repeats.hpp"

namespace mpiwhy::benchmarks {

template <typename Value>
struct Both {
  Value a{};
  Value b{};
};

// A change is B's time over A's, less 1: positive is slower.
struct SizeChange {
  std::optional<std::uint64_t> bytes;
  Both<double> values;
  double change = 0;
};

struct BenchmarkChange {
  std::string title;
  std::string unit;  // us, MB/s or messages/s
  std::vector<SizeChange> sizes;
  double change = 0;      // the geometric mean over the sizes
  std::size_t table = 0;  // in A
  bool is_noise = false;  // as its own repeats show
};

struct NamdChange {
  Both<std::optional<double>> wall_s;
  Both<std::optional<double>> startup_s;
  Both<std::optional<double>> step_s;
  Both<std::optional<double>> steps;
  std::optional<double> stepping_delta_s;  // the part of delta_s that went to the steps
};

struct LogDiff {
  Both<std::string> names;
  bool identical = false;
  double change = 0;
  std::optional<double> delta_s;
  RepeatTimes repeats;  // as multiples of A's time
  std::vector<BenchmarkChange> benchmarks;
  std::vector<std::string> tails;  // a sentence for each benchmark whose tail changed
  std::optional<NamdChange> namd;
  std::vector<Finding> findings;
  std::vector<Difference> differences;
  std::vector<std::string> warnings;

  // What --fail-above tests: one slower benchmark must not hide among many that did not change. Noise
  // counts as 0.
  double worst_change() const;
};

// Throws InputError if the logs have nothing in common.
LogDiff diff(const formats::logs::Log& a, const formats::logs::Log& b);
LogDiff diff_of_repeats(const std::vector<formats::logs::Log>& a, const std::vector<formats::logs::Log>& b);
LogDiff diff_namd(const formats::logs::Log& a, const formats::logs::Log& b);

// The answer refers to `diff`.
views::Answer answer_for(const LogDiff& diff);

views::Sections pictures_of(const LogDiff& diff);

}  // namespace mpiwhy::benchmarks
