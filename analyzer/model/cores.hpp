#pragma once

// The CPUs that a job was given, and its ranks' shares of them.

#include "analyzer/model/run.hpp"

namespace mpiwhy {

// Fills each rank's `cpu_share` and `core_share`, and the job's `cpus_given`.
void share_out_cpus(Job& job);

// How many CPUs did the job's work on average, between Init and Finalize. Spinning is no work.
std::optional<double> cpus_busy(const Run& run);

// The most threads that a rank had at work side by side.
std::uint32_t threads_of(const Run& run);
inline std::size_t cores_per_host(const Run& run) { return run.job->ranks_per_host() * threads_of(run); }
// Those that the job's ranks and threads would fill.
inline double cores_of(const Run& run) {
  return static_cast<double>(run.job->ranks.size() * threads_of(run));
}

// The sum over the mean host's ranks.
template <class Figure>
double per_host(const Run& run, std::optional<Figure> Process::*figure) {
  double sum = 0;
  for (const Process& process : run.job->ranks) sum += static_cast<double>((process.*figure).value_or(0));
  return sum / static_cast<double>(run.job->hosts.size());
}

}  // namespace mpiwhy
