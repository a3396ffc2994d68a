#pragma once

// The part of NVML's interface that we use, so that the build needs no GPU software. A test holds it to
// NVIDIA's header.

#include <cstdint>

namespace mpiwhy::gpus::nvml {

using Status = int;
inline constexpr Status success = 0, insufficient_size = 7;
using Device = void*;
inline constexpr unsigned text_bytes = 96;

struct Utilization {
  unsigned gpu, memory;
};
struct FirstProcess {  // before version 2 of the functions
  unsigned pid;
  std::uint64_t memory;
};
struct Process {
  unsigned pid;
  std::uint64_t memory;
  unsigned gpu_instance, compute_instance;
};

}  // namespace mpiwhy::gpus::nvml
