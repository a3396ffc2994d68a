#pragma once

#include <cstdint>
#include <string>

namespace mpiwhy::interposer {

struct Options {
  std::string output;
  std::uint64_t max_size;
  bool fold_polls;
  bool avoid_cycle_counter;
  bool quiet;
  std::string complaint;  // about a value that could not be used
};

Options read_options();

}  // namespace mpiwhy::interposer
