#include "analyzer/timelines/passes.hpp"
#include "formats/base/statistics.hpp"

namespace mpiwhy {

CoreSpeed core_speed_in(std::span<const TimedSample> samples, Interval part) {
  namespace field = formats::archive;
  constexpr std::size_t fewest = 8;
  // Neither the other hyper-thread nor the clock rate does more; an interrupt does.
  constexpr double slowest_over_usual = 2;
  std::vector<double> times, weights;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const TimedSample& sample = samples[i];
    if (sample.sample.missing[field::probe_ns] || sample.time < part.begin || sample.time > part.end)
      continue;
    times.push_back(static_cast<double>(sample.sample.values[field::probe_ns]));
    weights.push_back(static_cast<double>(sample.rise_since(samples[i - 1], field::thread_cpu_ns)));
  }
  if (times.size() < fewest) return {};
  // One instant must not stand for a long interval.
  const double slowest = slowest_over_usual * median(times), heaviest = quantile(weights, 0.9);
  double all = 0, total = 0, sum = 0, squares = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double time = std::min(times[i], slowest), weight = std::min(weights[i], heaviest);
    all += weights[i];
    total += weight;
    sum += weight * time;
    squares += weight * time * time;
  }
  if (sum <= 0) return {};
  const double mean = sum / total;
  return {mean, std::sqrt(std::max(squares / total - mean * mean, 0.0)) / mean, 1 - total / all};
}

}  // namespace mpiwhy
