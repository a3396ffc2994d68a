#include "analyzer/rules/cause_places.hpp"
#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

// A block of any file system. A smaller request costs as much as a whole one.
constexpr std::uint64_t block_bytes = 4096;
// A few small requests that take long show a slow file system, not a bad habit.
constexpr std::uint64_t many_requests = 100;

// A single disk writes this much a second, and needs about as long for a megabyte as for a flush. What the
// data explains would be paid without the flushes too.
constexpr double slowest_disk_rate = 100e6;
constexpr std::uint64_t worth_a_flush = 1'000'000;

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

Explanations flushing_sleep(const Run& run, double unexplained) {
  const Concerned users = concerned(run, [](const RankFigures& rank) { return rank.work.asleep_flushing; });
  if (seconds(users.most) <= static_cast<double>(users.worst->kernel.written_bytes) / slowest_disk_rate)
    return {};
  const Time longest = run.most([](const RankFigures& rank) { return rank.scheduling.asleep; });
  return {{.reason = Reason::flushes,
           .seconds = unexplained * std::min(part_of(users.most, longest), 1.0),
           .ranks = users.ranks,
           .evidence = evidence::Flushes{},
           .places = places_of(run, Cause::blocked, &Spent::flushes)}};
}

Explanations flushing_calls(const Run& run, double unexplained) {
  const Concerned users = concerned_by(run, &Transfers::file);
  const SiteFigures all = file_calls_of(run);
  std::uint64_t flushes = 0;
  for (const SiteFigures& site : run.sites) {
    const std::string& function = run.function_of(site.site);
    if (function == "MPI_File_sync" || function == "MPI_File_open") flushes += site.calls;
  }
  constexpr std::uint64_t many_flushes = 20;
  if (flushes < many_flushes * users.ranks.size() || (all.sent + all.received) / flushes >= worth_a_flush)
    return {};
  PlaceShares places = places_of(run, Cause::mpi_io, &Spent::flushes);
  const double share = seconds_of(places) / run.mean_seconds([](const RankFigures& rank) {
    return rank.transfers.file + Time(1);
  });
  return {{.reason = Reason::flushes,
           .seconds = unexplained * share,
           .ranks = users.ranks,
           .evidence = evidence::Flushes{flushes, all.sent + all.received},
           .places = std::move(places)}};
}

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
           .seconds = std::min(run.causes.or_zero(Cause::mpi_io) *
                                   part_of(small.transfers.file, file_calls_of(run).transfers.file),
                               unexplained),
           .ranks = users.ranks,
           .evidence = evidence::SmallRequests{small.calls, small.sent + small.received}}};
}

// Other MPIs' polling has no names, and cannot be told from this.
Explanations file_datatype(const Run& run, double unexplained) {
  const Concerned users =
      concerned(run, [](const RankFigures& rank) { return rank.work.arranging_file_data; });
  const double share = part_of(users.most, concerned_by(run, &Transfers::file).most);
  if (run.job->mpi != MpiFamily::open_mpi || 2 * share < 1 ||
      2 * unexplained < run.causes.or_zero(Cause::mpi_io))
    return {};
  return {{.reason = Reason::datatype,
           .seconds = std::min(share, 1.0) * unexplained,
           .ranks = users.ranks,
           .evidence = evidence::Packing{true}}};
}

Explanations other_file_calls(const Run& run, double unexplained) {
  return {{.seconds = unexplained,
           .ranks = concerned_by(run, &Transfers::file).ranks,
           .evidence = evidence::OtherFileCalls{}}};
}

}  // namespace mpiwhy::rules
