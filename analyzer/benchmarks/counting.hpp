#pragma once

// How each benchmark counts the rate that it prints.

#include <optional>
#include <string>
#include <utility>

#include "formats/logs/log.hpp"

namespace mpiwhy::benchmarks {

using formats::logs::Row;
using formats::logs::Table;

struct Counting {
  std::string name;  // the table's own, or told from its figures
  double megabyte = 1e6;
  std::optional<double> messages_per_time;  // the rate is this many messages over the printed time
  bool by_mean_time = false;                // otherwise by the slowest rank's
  std::optional<int> directions;            // that the rate adds up; empty if no link bounds it
  bool sums_pairs = false;
  bool is_guess = false;  // the title is lost, and the most generous reading was taken
};

Counting counting_of(const Table& table);

// The least and greatest rate that the row's other figures allow; empty if it has none that tell.
std::optional<std::pair<double, double>> implied_rate(const Row& row, const Counting& counting);

bool rate_agrees(const Row& row, const Counting& counting);

// False for a collective.
bool sends_empty_messages(const Table& table, const Counting& counting);

std::optional<std::uint32_t> pairs_of(const Table& table);

// "Multi-PingPong, 2 groups of 2 ranks"
std::string title_of(const Table& table, const Counting& counting);

}  // namespace mpiwhy::benchmarks
