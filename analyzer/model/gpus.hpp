#pragma once

// A job's GPUs.

#include <optional>
#include <string>
#include <vector>

#include "formats/base/units.hpp"

namespace mpiwhy {

enum class GpuMaker : std::uint8_t { unknown, nvidia, amd };

// As one rank saw it.
struct SeenGpu {
  enum class Use : std::uint8_t { given, visible, used };

  std::string id, name;
  Use use{};
  GpuMaker maker{};
  std::uint32_t index = 0;      // among its maker's that the rank may open
  std::uint32_t processes = 0;  // the most at a time, whoever's they were
  // By its driver: the share of each slice of time in which it ran kernels.
  Time watched_from{}, slice{};  // the first is since the rank's start
  std::vector<std::optional<double>> loads;
};

struct Kernel {
  std::string name;
  Time time{};
  std::uint64_t launches = 0;  // 0 if unknown
};

struct Gpu {
  std::uint32_t host = 0;
  std::string id, name;
  GpuMaker maker{};
  std::uint32_t index = 0, processes = 0;
  std::vector<Rank> ranks;      // that used it
  std::optional<Time> busy;     // running kernels
  std::optional<Time> copying;  // and running none
  std::vector<Kernel> kernels;  // the largest, first
};

// Of a rank's time outside MPI, between Init and Finalize.
struct GpuFigures {
  // What tells when kernels ran. The samples do for an OpenCL device that is the host's own CPU.
  enum class Source : std::uint8_t { none, samples, driver, timeline };

  bool is_user = false;  // it was seen in a GPU's runtime
  Source source{};
  Time waited{};      // in calls that are meant to: those that synchronize, and blocking copies
  Time blocked{};     // that, and in calls that start a copy
  Time copy_calls{};  // the part of that in either kind of copy, which may first wait for a kernel
  Time in_runtime{};  // in its other calls
  Time busy{};        // its GPU, or the busiest of them
  Time copying{};     // of the time blocked, as far as the evidence shows
  Time idle{};        // its GPU, while it ran host code; without a source, at most
};

}  // namespace mpiwhy
