#include "analyzer/findings/rules.hpp"

namespace mpiwhy::rules {
namespace {

std::string on_file_system(const Run& run, Rank rank) {
  const auto type = run.job->ranks[rank].file_systems;
  return type ? fmt::format(" (file system: {})", *type) : "";
}

// A rank's sleep by what it did meanwhile. The samples also saw sleep that turned out to be polling.
Time asleep_with_io(const RankFigures& rank) {
  return std::min(rank.scheduling.asleep_with_io, rank.scheduling.asleep);
}
Time asleep_without_io(const RankFigures& rank) {
  return std::min(rank.scheduling.asleep_without_io, rank.scheduling.asleep - asleep_with_io(rank));
}
Time asleep_untold(const RankFigures& rank) {
  return rank.scheduling.asleep - asleep_with_io(rank) - asleep_without_io(rank);
}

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
            "Run `strace -T -p PID` on that rank to see in which system call it sleeps."),
      sleep(Reason::file_io, asleep_with_io,
            " while reading or writing " + phrases::size(writer.scheduling.io_bytes) +
                on_file_system(run, writer.rank),
            "Try the job's files on a local disk or in /dev/shm, or write output less often. If that cures "
            "it, show these figures to whoever runs the file server."),
      sleep(Reason::sleep, asleep_without_io, ", and read or wrote nothing meanwhile",
            "Look there for a sleep, a lock, or a wait for a device or another process. `strace -T -p PID` "
            "on that rank names the system call; opening files and paging look the same from here.")};
  Explanation& largest = *std::ranges::max_element(found, {}, &Explanation::lost);
  const SiteFigures* next = phrases::top_site(run, &SiteFigures::asleep_before);
  if (next != nullptr && phrases::is_notable(next->asleep_before, largest.lost))
    largest.evidence += fmt::format(" It is mostly on the way to {}.", phrases::call(run, next->site));
  return found;
}

Explanations mpi_io(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.file; });
  SiteFigures all;
  for (const SiteFigures& site : run.sites) {
    if (run.function_of(site.site).starts_with("MPI_File_")) all += site;
  }
  return {{.ranks = users.ranks,
           .evidence = fmt::format(
               "{} in MPI's file calls: {} wrote {} and read {}{}.{}", phrases::spent(run, users),
               words::counted(all.calls, "call"), phrases::size(all.sent), phrases::size(all.received),
               on_file_system(run, users.worst->rank),
               phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.file; })),
           .advice = "Try writing output less often, or to a faster file system; on Lustre, stripe the "
                     "folder with `lfs setstripe -c`."}};
}

}  // namespace mpiwhy::rules
