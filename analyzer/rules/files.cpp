#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// A block of any file system. A smaller request costs as much as a whole one.
constexpr std::uint64_t block_bytes = 4096;
// A few small requests that take long show a slow file system, not a bad habit.
constexpr std::uint64_t many_requests = 100;

// A rank's sleep by the system calls that it was seen in, or else by whether it moved bytes meanwhile. The
// latter also counts sleep that turned out to be polling.
Time asleep_with_io(const RankFigures& rank) {
  return std::min(rank.work.sleep_seen ? rank.work.asleep_on_files : rank.scheduling.asleep_with_io,
                  rank.scheduling.asleep);
}
Time asleep_without_io(const RankFigures& rank) {
  const Time rest = rank.scheduling.asleep - asleep_with_io(rank);
  return rank.work.sleep_seen ? rest : std::min(rank.scheduling.asleep_without_io, rest);
}
Time asleep_untold(const RankFigures& rank) {
  return rank.scheduling.asleep - asleep_with_io(rank) - asleep_without_io(rank);
}

// Empty if the samples do not show it. Adds the functions to `found`.
std::optional<evidence::SleepPlace> place_of_sleep(const Run& run, Explanation& found) {
  const CallPaths& paths = run.job->paths;
  std::map<std::string, Time> by_call;
  std::map<std::string, std::map<std::uint32_t, Time>> places_by_call;
  std::map<std::uint32_t, Time> by_caller;
  for (const SleepTime& sleep : run.profile.sleeps) {
    if (sleep.on_file != (found.reason == Reason::file_io) ||
        !std::ranges::binary_search(found.ranks, sleep.rank))
      continue;
    const std::string& call = paths.places[sleep.system_call].caller;
    by_call[call] += sleep.time;
    places_by_call[call][sleep.system_call] += sleep.time;
    by_caller[sleep.caller] += sleep.time / std::ssize(found.ranks);
  }
  if (by_call.empty()) return std::nullopt;
  for (const auto& [place, time] : by_caller)
    found.code.push_back(share_of(paths.places[place], kind_of(paths.places[place]), seconds(time)));
  const auto& places = places_by_call[largest_in(by_call)];
  return evidence::SleepPlace{paths.places[largest_in(places)], places.size() > 1,
                              share_of(paths.places[largest_in(by_caller)], CodeKind::application, 0)};
}

}  // namespace

Explanations sleep(const Run& run, double unexplained) {
  const Concerned untold = concerned(run, asleep_untold), on_files = concerned(run, asleep_with_io),
                  otherwise = concerned(run, asleep_without_io);
  const auto part = [&](std::optional<Reason> reason, const Concerned& sleepers) {
    return Explanation{
        .reason = reason,
        .seconds = unexplained * part_of(sleepers.most, untold.most + on_files.most + otherwise.most),
        .basis = reason && !sleepers.worst->work.sleep_seen ? Basis::modelled : Basis::measured,
        .ranks = sleepers.ranks};
  };
  Explanation unknown = part(std::nullopt, untold), files = part(Reason::file_io, on_files),
              other = part(Reason::sleep, otherwise);
  unknown.evidence = evidence::UnknownSleep{untold.most};
  files.evidence = evidence::FileSleep{on_files.most, on_files.worst->rank,
                                       on_files.worst->scheduling.io_bytes, place_of_sleep(run, files)};
  other.evidence = evidence::OtherSleep{otherwise.most, place_of_sleep(run, other)};
  return {unknown, files, other};
}

Explanations small_requests(const Run& run, double unexplained) {
  const Concerned users = concerned_by(run, &Transfers::file);
  SiteFigures small;
  for (const SiteFigures& site : run.sites) {
    const std::uint64_t bytes = site.sent + site.received;
    if (is_file_call(run, site) && site.calls >= many_requests * users.ranks.size() && bytes > 0 &&
        bytes / site.calls < block_bytes)
      small += site;
  }
  if (small.calls == 0) return {};
  return {{.reason = Reason::small_requests,
           .seconds = unexplained * part_of(small.transfers.file, file_calls_of(run).transfers.file),
           .ranks = users.ranks,
           .evidence = evidence::SmallRequests{small.calls, small.sent + small.received}}};
}

Explanations other_file_calls(const Run& run, double unexplained) {
  return {{.seconds = unexplained,
           .ranks = concerned_by(run, &Transfers::file).ranks,
           .evidence = evidence::OtherFileCalls{}}};
}

}  // namespace mpiwhy::rules
