#pragma once

// What a loop's data and speed are compared with: this host's own caches and memory.

#include <cstdint>
#include <vector>

#include "interposer/host/facts.hpp"

namespace mpiwhy::interposer {

// Of the rank that the thread belongs to. Empty if sysfs does not tell.
Facts read_caches(int thread, std::size_t ranks_on_host);

// Reads a small array that it has pushed out of the caches. So it meets the memory as the job's loops do at
// that moment, with all the other cores at work.
class MemoryProbe {
 public:
  std::uint64_t bytes_per_second();

 private:
  std::vector<std::uint64_t> words_;
};

}  // namespace mpiwhy::interposer
