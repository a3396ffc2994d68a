#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {
namespace {

std::string on_file_system(const Run& run, Rank rank) {
  const auto type = run.job->ranks[rank].file_systems;
  return type ? fmt::format(" (file system: {})", *type) : "";
}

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

template <typename Key>
const Key& largest_in(const std::map<Key, Time>& times) {
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

// Adds the system call, the file and the function. False if the samples do not show them.
bool name_the_sleep(const Run& run, Explanation& found) {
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
  if (by_call.empty()) return false;
  for (const auto& [place, time] : by_caller)
    found.code.push_back(share_of(paths.places[place], kind_of(paths.places[place]), seconds(time)));
  const auto& places = places_by_call[largest_in(by_call)];
  const Place& caller = paths.places[largest_in(by_caller)];
  found.evidence += fmt::format(" It was mostly in {}{}, called from {}.",
                                phrases::system_call(paths.places[largest_in(places)]),
                                places.size() > 1 ? " and others" : "",
                                phrases::function(run, share_of(caller, CodeKind::application, 0)));
  return true;
}

// A block of any file system. A smaller request costs as much as a whole one.
constexpr std::uint64_t block_bytes = 4096;
// A few small requests that take long show a slow file system, not a bad habit.
constexpr std::uint64_t many_requests = 100;

}  // namespace

Explanations blocked(const Run& run) {
  const auto sleep = [&](std::optional<Reason> reason, auto asleep, const std::string& how,
                         const char* advice) {
    const auto sleepers = phrases::concerned(run, asleep);
    return Explanation{
        reason, sleepers.most, sleepers.ranks,
        fmt::format("{} slept outside MPI for {}{}{}.",
                    words::capitalized(phrases::ranks_on_hosts(run, sleepers.ranks)),
                    sleepers.ranks.size() == 1 ? "" : "up to ", phrases::time(sleepers.most), how),
        advice};
  };
  const RankFigures& writer = *std::ranges::max_element(run.ranks, {}, asleep_with_io);
  Explanations found{
      sleep(std::nullopt, asleep_untold, ". The trace does not settle whether files held it up",
            advice::sample_to_settle),
      sleep(Reason::file_io, asleep_with_io,
            (writer.scheduling.io_bytes > 0
                 ? " while reading or writing " + phrases::size(writer.scheduling.io_bytes)
                 : " on files") +
                on_file_system(run, writer.rank),
            "Try the job's files on a local disk or in /dev/shm, or write output less often. If that cures "
            "it, show these figures to whoever runs the file server."),
      sleep(Reason::sleep, asleep_without_io, ", and not on a file",
            "See whether a setting of the program shortens or removes that wait.")};
  name_the_sleep(run, found[1]);
  if (!name_the_sleep(run, found[2])) {
    found[2] = sleep(
        Reason::sleep, asleep_without_io, ", and read or wrote nothing meanwhile",
        "Look there for a sleep, a lock, or a wait for a device or another process; opening files and paging "
        "look the same from here. ");
    found[2].advice += advice::sample_to_settle;
  }
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::lost);
  const SiteFigures* next = phrases::top_site(run, &SiteFigures::asleep_before);
  if (next != nullptr && phrases::is_notable(next->asleep_before, largest.lost))
    largest.evidence += fmt::format(" It is mostly on the way to {}.", phrases::call(run, next->site));
  return found;
}

Explanations mpi_io(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.file; });
  SiteFigures all, small;
  for (const SiteFigures& site : run.sites) {
    if (!run.function_of(site.site).starts_with("MPI_File_")) continue;
    all += site;
    const std::uint64_t bytes = site.sent + site.received;
    if (site.calls >= many_requests * users.ranks.size() && bytes > 0 && bytes / site.calls < block_bytes)
      small += site;
  }
  Explanations found{{.lost = std::max(all.transfers.file - small.transfers.file, Time(1)),
                      .ranks = users.ranks,
                      .evidence = "That is in its other file calls.",
                      .advice =
                          "Try writing output less often, or to a faster file system; on Lustre, stripe the "
                          "folder with `lfs setstripe -c`."}};
  if (small.calls > 0) {
    found.push_back(
        {Reason::small_requests, small.transfers.file, users.ranks,
         fmt::format("{} moved only {} each on average.", words::counted(small.calls, "call"),
                     phrases::size((small.sent + small.received) / small.calls)),
         "Make the requests larger: have the program gather its data and write it at once. Each request has "
         "a fixed cost, whatever its size."});
  }
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::lost);
  largest.evidence =
      fmt::format("{} in MPI's file calls: {} wrote {} and read {}{}.{}{}", phrases::spent(run, users),
                  words::counted(all.calls, "call"), phrases::size(all.sent), phrases::size(all.received),
                  on_file_system(run, users.worst->rank), largest.reason ? ' ' + largest.evidence : "",
                  phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.file; }));
  return found;
}

}  // namespace mpiwhy::rules
