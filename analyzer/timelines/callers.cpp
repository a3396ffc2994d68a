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
  using Samples = std::vector<const CodeSample*>;
  std::map<std::string_view, Samples> by_code;
  std::map<std::pair<std::string_view, std::optional<Activity>>, Samples> by_activity;
  for (const CodeSample& sample : samples) {
    const Charge& charge = job.charges[sample.path];
    if (!charge.has_caller) continue;
    const std::string_view code = code_of(job, sample.path);
    by_code[code].push_back(&sample);
    by_activity[{code, charge.activity}].push_back(&sample);
  }
  for (CodeSample& sample : samples) {
    if (!lacks_caller(sample)) continue;
    const std::string_view code = code_of(job, sample.path);
    const Samples& same = by_activity[{code, job.charges[sample.path].activity}];
    const Samples& alike = same.empty() ? by_code[code] : same;
    auto nearest = std::ranges::lower_bound(alike, sample.time, {}, &CodeSample::time);
    if (nearest != alike.begin() &&
        (nearest == alike.end() || sample.time - nearest[-1]->time < (*nearest)->time - sample.time))
      --nearest;
    if (nearest != alike.end()) sample.caller = (*nearest)->path;
  }
}

}  // namespace mpiwhy
