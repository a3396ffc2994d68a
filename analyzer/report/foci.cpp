#include "analyzer/report/foci.hpp"

#include "analyzer/wording/findings.hpp"

namespace mpiwhy {
namespace {

std::vector<std::uint32_t> paths_at(const Run& run, const CodePlace& place) {
  const Places& places = run.places;
  std::vector<bool> is_it;
  for (const CodePlace& one : places.all)
    is_it.push_back(one.identity() == place.identity() && one.caller.line == place.caller.line);
  std::set<std::uint32_t> paths;
  for (std::size_t i = 0; i < places.outside.size(); ++i) {
    const StackTime& stack = run.profile.stacks[i];
    if (is_it[places.outside[i].place])
      paths.insert(stack.path == CallPaths::kernel ? stack.caller : stack.path);
  }
  for (std::size_t i = 0; i < places.of_path.size(); ++i) {
    if (is_it[places.of_path[i]]) paths.insert(run.paths[i].site.path);
  }
  return {paths.begin(), paths.end()};
}

}  // namespace

std::vector<Focus> foci_of(const Run& run) {
  std::vector<Focus> foci;
  for (const Finding& finding : findings_of(run)) {
    Focus& focus = foci.emplace_back(Focus{finding.cause, {run.start, run.start + run.wall}, finding.ranks});
    std::ranges::sort(focus.ranks);
    if (!finding.places.empty()) focus.paths = paths_at(run, finding.places[0]);
    const Time zero = -run.since_start(Time{});
    if (finding.when)
      focus.when = {zero + from_seconds(finding.when->first), zero + from_seconds(finding.when->second)};
    // That time lies before the trace.
    if (finding.reason() == Reason::launcher) focus.when.end = focus.when.begin;
  }
  return foci;
}

}  // namespace mpiwhy
