#include "analyzer/timelines/devices.hpp"

#include <utility>

namespace mpiwhy {
namespace {

// The longest that the GPU worked between two samples in its runtime.
Time longest_unseen(const BusyTimes& busy, std::span<const Time> sightings) {
  Time longest{};
  for (std::size_t i = 1; i < sightings.size(); ++i)
    longest = std::max(longest, busy.within({sightings[i - 1], sightings[i]}));
  return longest;
}

std::optional<double> mean_of_known(std::span<const std::optional<double>> loads) {
  double sum = 0, count = 0;
  for (const std::optional<double> load : loads) {
    sum += load.value_or(0);
    count += load ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

// NVML tells of a window that has ended, up to a second ago. So its first answers may be of the time before
// the GPU's work, and are taken to be no lower than the later ones.
std::vector<std::optional<double>> loads_without_lag(const SeenGpu& gpu) {
  constexpr Time lag = std::chrono::seconds(1);
  std::vector<std::optional<double>> loads = gpu.loads;
  if (gpu.maker != GpuMaker::nvidia || gpu.slice <= Time{}) return loads;
  const auto early = std::min<std::size_t>((lag + gpu.slice - Time(1)) / gpu.slice,
                                           std::max<std::size_t>(loads.size(), 1) - 1);
  const double later = mean_of_known(std::span(loads).subspan(early)).value_or(0);
  for (std::optional<double>& load : std::span(loads).first(early)) {
    if (load) *load += std::max(later - *load, 0.0) * std::min(part_of(lag, gpu.slice), 1.0);
  }
  return loads;
}

// What the driver did not answer for is taken to be like the rest, if that is the larger part. The watching
// began with the first of the `sightings`, and the GPU may have worked unseen for as long before as after.
std::optional<BusyTimes> busy_by_driver(const SeenGpu& gpu, const RankFigures& rank,
                                        std::span<const Time> sightings) {
  constexpr Time::rep fewest_slices = 2;
  const std::vector<std::optional<double>> loads = loads_without_lag(gpu);
  const Time::rep known = std::ssize(loads) - std::ranges::count(loads, std::optional<double>());
  const Time watched = rank.start + gpu.watched_from;
  if (known < fewest_slices || 2 * known * gpu.slice < rank.finalize_enter - watched) return std::nullopt;
  const double mean = mean_of_known(loads).value_or(0);
  const auto busy_from = [&](Time begin) {
    BusyTimes busy;
    if (begin < watched) busy.add({begin, watched}, mean);
    Time from = watched;
    for (const std::optional<double> load : loads) {
      const Time to = std::min(from + gpu.slice, std::max(rank.finalize_enter, from));
      busy.add({std::exchange(from, to), to}, load.value_or(mean));
    }
    if (from < rank.finalize_enter) busy.add({from, rank.finalize_enter}, mean);
    return busy;
  };
  const Time unseen = longest_unseen(busy_from(watched), sightings);
  return busy_from(
      std::max(std::min(sightings[0], watched) - scaled(unseen, mean > 0 ? 1 / mean : 0), rank.init_leave));
}

}  // namespace

BusyTimes::BusyTimes(std::vector<Interval> intervals) {
  for (const Interval& interval : united(std::move(intervals))) add(interval, 1);
}

void BusyTimes::add(Interval interval, double share) {
  pieces_.push_back({interval, share, pieces_.empty() ? Time{} : until(pieces_.back().interval.end)});
}

Time BusyTimes::until(Time time) const {
  const auto after =
      std::ranges::upper_bound(pieces_, time, {}, [](const Piece& piece) { return piece.interval.begin; });
  if (after == pieces_.begin()) return {};
  const auto& [interval, share, before] = after[-1];
  return before + scaled(std::min(time, interval.end) - interval.begin, share);
}

Time BusyTimes::within(Interval interval) const {
  return std::max(until(interval.end) - until(interval.begin), Time{});
}

void DeviceReader::read_streams(formats::otf2::EventReader& reader, const formats::otf2::Process& process) {
  std::vector<Interval> all_kernels, all_work;
  for (const formats::otf2::Device& device : process.devices) {
    DeviceTimes& times = devices_.each.emplace_back();
    std::vector<Interval> kernels, work;
    bool has_kernels = false;
    for (const formats::otf2::Location& stream : device.streams) {
      reader.read_stream(stream, [&](const formats::otf2::DeviceWork& one) {
        has_kernels = has_kernels || one.kernel;
        const Interval kept = part_.within({one.begin, one.end});
        if (kept.begin >= kept.end) return;
        work.push_back(kept);
        if (!one.kernel) return;
        kernels.push_back(kept);
        auto& [time, launches] = times.by_kernel[*one.kernel];
        time += kept.length();
        ++launches;
      });
    }
    all_kernels.insert(all_kernels.end(), kernels.begin(), kernels.end());
    all_work.insert(all_work.end(), work.begin(), work.end());
    // A tool can be told to record only the copies, and then the GPU would look idle.
    if (!has_kernels) continue;
    times.kernels.emplace(std::move(kernels));
    times.kernels_and_copies.emplace(std::move(work));
  }
  if (std::ranges::all_of(devices_.each, [](const DeviceTimes& times) { return !times.kernels; })) return;
  kernels_.emplace(std::move(all_kernels));
  work_.emplace(std::move(all_work));
}

void DeviceReader::add_region(std::uint32_t path, std::uint32_t caller, Interval interval) {
  interval = part_.within(interval);
  if (!kernels_ || !work_ || interval.begin >= interval.end) return;
  const Time kernels = kernels_->within(interval), work = work_->within(interval);
  const Charge& charge = job_.charges[path];
  if (!charge.is_blocked_on_gpu())
    devices_.idle[{path, caller}] += interval.length() - work;
  else
    devices_.copying[{path, caller}] += (charge.is_gpu_copy() ? interval.length() : work) - kernels;
}

Devices DeviceReader::finish(const RankFigures& rank, std::span<const formats::otf2::CodeSample> samples) && {
  const std::span by_driver = std::span(job_.ranks[rank.rank].gpus).subspan(devices_.each.size());
  if (by_driver.empty()) return std::move(devices_);
  std::vector<Time> sightings;
  for (const formats::otf2::CodeSample& sample : samples) {
    if (sample.time > rank.init_leave && !job_.charges.empty() && job_.charges[sample.path].in_gpu_runtime)
      sightings.push_back(sample.time);
  }
  sightings.push_back(rank.finalize_enter);
  for (const SeenGpu& gpu : by_driver) devices_.each.push_back({busy_by_driver(gpu, rank, sightings)});
  return std::move(devices_);
}

}  // namespace mpiwhy
