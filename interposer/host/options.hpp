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
  bool is_max_size_given, is_keep_given;
  bool fold_polls;
  bool every_call;
  bool avoid_cycle_counter;
  bool quiet;
  Keeping keeping;
  unsigned sample_rate;
  Sampling sampling;
  std::string complaint;  // about a value that could not be used

  // The sizes that the user has not given are shares of the job's.
  void share_among(std::uint64_t ranks);
};

Options read_options();

}  // namespace mpiwhy::interposer
