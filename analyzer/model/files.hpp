#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/base/units.hpp"

namespace mpiwhy {

// One rank's MPI calls on one file.
struct FileCalls {
  Rank rank = 0;
  std::uint32_t name = 0;  // among the trace's strings
  std::uint64_t read_bytes = 0, written_bytes = 0, transfers = 0, collective_transfers = 0;
  Time time{};
};

// What the recorder saw of a file among a rank's descriptors; see journal::FileUse.
struct SeenFile {
  std::string path;
  std::uint64_t count = 1;  // it may stand for others with like names
  std::uint64_t read_bytes = 0, written_bytes = 0, unmeasured_reads = 0, unmeasured_writes = 0;
  Time in_system_calls{};
};

// Files with like names.
struct FileShare {
  std::string path;  // with a * where they differ
  std::uint64_t count = 0;
  std::vector<Rank> ranks;
  double read_bytes = 0, written_bytes = 0;
  double seconds = 0;  // of the rank that needed most
  bool is_mpi_io = false;
  bool is_estimate = false;
  std::uint64_t transfers = 0, collective_transfers = 0;  // of MPI-IO

  bool is_mostly_collective() const { return 2 * collective_transfers > transfers; }
};

}  // namespace mpiwhy
