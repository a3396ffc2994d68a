#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::interposer {

// How a journal's header and ring reach its file.
enum class Keeping : std::uint8_t { by_file_system, mapped, copied };

struct Options {
  std::string output;
  std::uint64_t max_size;
  bool fold_polls;
  bool avoid_cycle_counter;
  bool quiet;
  Keeping keeping;
  std::string complaint;  // about a value that could not be used
};

Options read_options();

}  // namespace mpiwhy::interposer
