#pragma once

// What a report says of a job's GPUs, whatever its findings. Each is empty where there is nothing to say.

#include "analyzer/model/run.hpp"

namespace mpiwhy::wording {

inline const char* device_noun(const GpuFigures& gpu) {
  return gpu.source == GpuFigures::Source::samples ? "OpenCL device" : "GPU";
}

// "2 used of 4 given, busy for 4.47 s (67%) on average"
std::string gpu_use(const Run& run);
// "4.33 s per rank, 4.16 s of it in cuStreamSynchronize"
std::string gpu_waits(const Run& run);
// A sentence for the verdict.
std::string on_gpus(const Run& run);
// A warning.
std::string on_unseen_gpus(const Run& run);

}  // namespace mpiwhy::wording
