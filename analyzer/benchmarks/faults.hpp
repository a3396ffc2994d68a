#pragma once

// The tests that `check` applies to a benchmark's rows.

#include "analyzer/benchmarks/check.hpp"

namespace mpiwhy::benchmarks {

// One entry per row.
std::vector<std::optional<Fault>> overflows(const Table& table, const Counting& counting);

std::optional<Fault> inconsistency(const Row& row, const Counting& counting);

struct LinkLimit {
  double bytes_per_second = 0;
  std::string explanation;  // of a row that passes it
};

// Empty, with a warning where that would surprise, if no limit can be named. `logged_hosts` is 0 if the log
// names none.
std::optional<LinkLimit> link_limit(const Table& table, const Counting& counting, const Network& network,
                                    std::size_t logged_hosts, std::string& warning);

std::optional<Fault> excess(const Row& row, const Counting& counting, const LinkLimit& limit);

}  // namespace mpiwhy::benchmarks
