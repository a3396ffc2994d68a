#include "analyzer/findings/rules.hpp"

namespace mpiwhy::rules {
namespace {

std::string on_file_system(const Run& run, Rank rank) {
  const auto type = run.definitions->property(rank, property::file_system);
  return type ? fmt::format(" (file system: {})", *type) : "";
}

}  // namespace

Finding blocked(const Run& run) {
  const auto sleepers =
      phrases::concerned(run, [](const RankFigures& rank) { return rank.scheduling.asleep; });
  const Scheduling& worst = sleepers.worst->scheduling;
  Finding finding{.ranks = sleepers.ranks};
  finding.evidence = fmt::format("{} slept outside MPI for {}{}",
                                 words::capitalized(phrases::ranks_on_hosts(run, sleepers.ranks)),
                                 sleepers.ranks.size() == 1 ? "" : "up to ", phrases::time(sleepers.most));
  if (5 * worst.asleep_with_io >= 3 * worst.asleep) {
    finding.reason = "file_io";
    finding.evidence += fmt::format(" while reading or writing {}{}.", phrases::size(worst.io_bytes),
                                    on_file_system(run, sleepers.worst->rank));
    finding.advice =
        "Try the job's files on a local disk or in /dev/shm, or write output less often. If that cures "
        "it, show these figures to whoever runs the file server.";
  } else if (5 * worst.asleep_without_io >= 3 * worst.asleep) {
    finding.reason = "sleep";
    finding.evidence += ", and read or wrote nothing meanwhile.";
    finding.advice =
        "Look there for a sleep, a lock, or a wait for a device or another process. `strace -T -p PID` on "
        "that rank names the system call; opening files and paging look the same from here.";
  } else {
    finding.evidence +=
        fmt::format(". It read or wrote {} meanwhile{}, which does not settle whether files held it up.",
                    phrases::size(worst.io_bytes), on_file_system(run, sleepers.worst->rank));
    finding.advice = "Run `strace -T -p PID` on that rank to see in which system call it sleeps.";
  }
  if (const SiteFigures* next = phrases::top_site(run, &SiteFigures::asleep_before)) {
    if (3 * next->asleep_before >= sleepers.most) {
      finding.evidence += fmt::format(" It is mostly on the way to {}.", phrases::call(run, next->site));
    }
  }
  return finding;
}

Finding mpi_io(const Run& run) {
  const auto users = phrases::concerned(run, [](const RankFigures& rank) { return rank.transfers.file; });
  std::uint64_t written = 0;
  std::uint64_t read = 0;
  std::uint64_t calls = 0;
  for (const SiteFigures& site : run.sites) {
    if (!run.definitions->functions[site.site.function].starts_with("MPI_File_")) continue;
    written += site.sent;
    read += site.received;
    calls += site.calls;
  }
  return {.ranks = users.ranks,
          .evidence = fmt::format(
              "{} spent up to {} in MPI's file calls: {} wrote {} and read {}{}.{}",
              words::capitalized(phrases::ranks_on_hosts(run, users.ranks)), phrases::time(users.most),
              words::counted(calls, "call"), phrases::size(written), phrases::size(read),
              on_file_system(run, users.worst->rank),
              phrases::mostly_in(run, [](const SiteFigures& site) { return site.transfers.file; })),
          .advice =
              "Try writing output less often, or to a faster file system; on Lustre, stripe the folder with "
              "`lfs setstripe -c`."};
}

}  // namespace mpiwhy::rules
