#pragma once

// The timeline at the resolution of a picture.

#include <array>

#include "analyzer/timelines/block.hpp"

namespace mpiwhy {

enum class Activity : std::uint8_t {
  startup,
  compute,
  cpu_contention,
  blocked,
  waiting,  // in MPI, for another rank
  network,
  local_communication,
  mpi_io,
  shutdown
};
using ActivityTimes = std::array<Time, static_cast<std::size_t>(Activity::shutdown) + 1>;

struct ActivityGrid {
  static constexpr std::size_t most_rows = 64;
  static constexpr std::size_t columns = 240;

  Time start{};
  Time column_width{};
  Blocks rows;                       // row r holds the ranks from rows.first_of(r)
  std::vector<ActivityTimes> cells;  // row by row; summed over the main threads of the row's ranks
  std::vector<Rank> critical_ranks;  // by column: the rank on the critical path at its middle, or no_rank

  ActivityGrid() = default;
  ActivityGrid(std::size_t ranks, Time first, Time wall);

  void add(const Timeline& timeline);
  void add_critical(Rank rank, Time from, Time to);
  // Sums all workers' grids into worker 0's.
  void combine(Exchange& exchange);
};

}  // namespace mpiwhy
