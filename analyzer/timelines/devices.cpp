#include "analyzer/timelines/devices.hpp"

namespace mpiwhy {
namespace {

// What the driver did not answer for is taken to be like the rest, if that is the larger part.
std::optional<BusyTimes> busy_by_driver(const SeenGpu& gpu, const RankFigures& rank) {
  constexpr Time::rep fewest_slices = 2;
  double sum = 0;
  Time::rep known = 0;
  for (const std::optional<double> load : gpu.loads) {
    sum += load.value_or(0);
    known += load ? 1 : 0;
  }
  Time from = rank.start + gpu.watched_from;
  if (known < fewest_slices || 2 * known * gpu.slice < rank.finalize_enter - from) return std::nullopt;
  const double mean = sum / static_cast<double>(known);
  BusyTimes busy;
  for (const std::optional<double> load : gpu.loads) {
    busy.add({from, from + gpu.slice}, load.value_or(mean));
    from += gpu.slice;
  }
  if (from < rank.finalize_enter) busy.add({from, rank.finalize_enter}, mean);
  return busy;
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

Devices DeviceReader::finish(const RankFigures& rank) && {
  for (const SeenGpu& gpu : std::span(job_.ranks[rank.rank].gpus).subspan(devices_.each.size()))
    devices_.each.push_back({busy_by_driver(gpu, rank)});
  return std::move(devices_);
}

}  // namespace mpiwhy
