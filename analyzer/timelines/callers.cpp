#include <map>

#include "analyzer/timelines/passes.hpp"

namespace mpiwhy {
namespace {

using formats::otf2::CodeSample;

// The innermost that is not the system's; else the function by which the stack enters the system's.
std::string_view code_of(const Job& job, std::uint32_t path) {
  std::string_view found;
  for (const std::uint32_t place : job.paths.places_on(path)) {
    if (!is_support(job.known[place].kind))
      return job.known[place].library.empty() && !found.empty() ? found : job.paths.places[place].library;
    found = job.paths.places[place].caller;
  }
  return found;
}

}  // namespace

void find_callers(const Job& job, std::span<CodeSample> samples) {
  const auto lacks_caller = [&](const CodeSample& sample) {
    return sample.caller == 0 && !job.charges[sample.path].has_caller && !job.charges[sample.path].in_mpi;
  };
  if (std::ranges::none_of(samples, lacks_caller)) return;
  std::map<std::string_view, std::vector<const CodeSample*>> with_callers;
  for (const CodeSample& sample : samples) {
    if (job.charges[sample.path].has_caller) with_callers[code_of(job, sample.path)].push_back(&sample);
  }
  for (CodeSample& sample : samples) {
    if (!lacks_caller(sample)) continue;
    const std::vector<const CodeSample*>& alike = with_callers[code_of(job, sample.path)];
    auto nearest = std::ranges::lower_bound(alike, sample.time, {}, &CodeSample::time);
    if (nearest != alike.begin() &&
        (nearest == alike.end() || sample.time - nearest[-1]->time < (*nearest)->time - sample.time))
      --nearest;
    if (nearest != alike.end()) sample.caller = (*nearest)->path;
  }
}

}  // namespace mpiwhy
