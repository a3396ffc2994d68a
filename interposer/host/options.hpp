#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::interposer {

// How a journal's header and ring reach its file.
enum class Keeping : std::uint8_t { by_file_system, mapped, copied };

enum class Sampling : std::uint8_t { any_way, perf, timer };

struct Options {
  std::string output;
  std::uint64_t max_size;
  std::uint64_t keep;  // 0 unless the recording is a long one
  bool fold_polls;
  bool avoid_cycle_counter;
  bool quiet;
  Keeping keeping;
  unsigned sample_rate;
  Sampling sampling;
  std::string complaint;  // about a value that could not be used
};

Options read_options();

}  // namespace mpiwhy::interposer
