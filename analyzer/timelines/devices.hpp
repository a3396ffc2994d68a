#pragma once

// When a rank's GPUs worked: by their own timelines in another tool's trace, or by their drivers in ours.

#include <map>

#include "analyzer/model/job.hpp"
#include "analyzer/model/windows.hpp"
#include "formats/otf2/events.hpp"

namespace mpiwhy {

class BusyTimes {
 public:
  BusyTimes() = default;
  explicit BusyTimes(std::vector<Interval> intervals);  // in any order; they may overlap

  // After all earlier ones.
  void add(Interval interval, double share);
  Time within(Interval interval) const;

 private:
  struct Piece {
    Interval interval;
    double share = 1;
    Time before{};
  };
  Time until(Time time) const;

  std::vector<Piece> pieces_;
};

struct DeviceTimes {
  std::optional<BusyTimes> kernels;
  std::optional<BusyTimes> kernels_and_copies;                        // only a timeline shows copies
  std::map<std::uint32_t, std::pair<Time, std::uint64_t>> by_kernel;  // by place, with the launches
};

using TimeByStack = std::map<std::pair<std::uint32_t, std::uint32_t>, Time>;  // by path and caller

struct Devices {
  std::vector<DeviceTimes> each;  // beside Process::gpus
  // Where the main thread was while they did nothing, and while it waited for copies.
  TimeByStack idle, copying;
  std::map<std::uint32_t, Time> on_cpu;  // the kernels of a device that is the CPU, by place
  double share_of_thread_waits =
      0;  // of the main thread's sleep for other threads: for one that waited for them
};

// Reads their timelines, and then holds the main thread's regions against them.
class DeviceReader {
 public:
  DeviceReader(const Job& job, Interval part) : job_(job), part_(part) {}

  void read_streams(formats::otf2::EventReader& reader, const formats::otf2::Process& process);
  void add_region(std::uint32_t path, std::uint32_t caller, Interval interval);
  // Those so far came before MPI_Init.
  void forget_regions() { devices_.idle = devices_.copying = {}; }
  Devices finish(const RankFigures& rank, std::span<const formats::otf2::CodeSample> samples) &&;

 private:
  const Job& job_;
  Interval part_;
  Devices devices_;
  std::optional<BusyTimes> kernels_, work_;  // of all its GPUs
};

}  // namespace mpiwhy
