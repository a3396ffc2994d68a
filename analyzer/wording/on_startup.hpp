#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline Statement say(const Subject& it, const evidence::LateRank& seen) {
  return {it.found.ranks.size() == 1 ? "one rank starts late" : "some ranks start late",
          fmt::format("{} called MPI_Init {}{} after the others.", it.who(), it.up_to(), time(seen.late)),
          seen.process_start > seen.before_init
              ? "The launcher was slow to start it. Check that host's prolog, login scripts and name lookup."
              : "Check what that rank does or loads before MPI_Init, and that host's file system.",
          fmt::format("The last one's process started at {} and ran for {} before MPI_Init.",
                      time(seen.process_start), time(seen.before_init))};
}

inline Statement say(const Subject&, const evidence::BeforeInit& seen) {
  return {
      "the program is slow to reach MPI_Init",
      fmt::format("The usual rank called MPI_Init only after {}. That time goes to starting the processes, "
                  "loading libraries or Python modules, and the program's own set-up.",
                  time(seen.before)),
      "Try the program and its libraries on a local disk; `LD_DEBUG=statistics` shows the loader's part.",
      fmt::format("MPI_Init itself took {}.", time(seen.inside))};
}

inline Statement say(const Subject& it, const evidence::SlowInit& seen) {
  Statement text{
      "MPI_Init is slow",
      fmt::format("MPI_Init took {} after the last rank had entered it.", time(seen.inside)),
      it.has_remedy()
          ? fmt::format("It is paid once. On one host Open MPI need not look for a network: try {}, but "
                        "not on several hosts.",
                        it.remedy())
          : fmt::format("It is paid once, so a longer run dilutes it. If it matters, try {}.",
                        other_start(it.job)),
      fmt::format("Rank {} was in it longest, for {}.", seen.slowest, time(seen.longest))};
  if (seen.library) {
    const auto& [entry, system_call] = *seen.library;
    text.evidence +=
        fmt::format(" For {} of that it {} in {}, under {}.", words::seconds(entry.seconds),
                    system_call ? "waited" : "computed", it.name(entry.library), it.name(entry.name));
    if (system_call)
      text.more_evidence += fmt::format(" It slept in {}.", phrases::system_call(*system_call));
  }
  return text;
}

inline Statement say(const Subject&, const evidence::SlowLauncher& seen) {
  return {"the launcher is slow",
          fmt::format(
              "The launcher ran for {} before the first rank started. That time lies outside the wall time.",
              time(seen.launch)),
          "Time the same launcher with `hostname` in place of the program. If that is as slow, check "
          "name lookup, login scripts and prologs on these hosts, and the file system that MPI is on."};
}

inline Statement say(const Subject& it, const evidence::SlowFinalize& seen) {
  return {
      "MPI_Finalize is slow",
      fmt::format("MPI_Finalize took {} after the last rank had entered it; {} left it last.",
                  time(seen.longest), phrases::ranks_in_short(it.run, std::array{seen.last}, it.name_width)),
      "It is paid once, so a longer run dilutes it. If it matters, record the job under another "
      "launcher or MPI and compare with `mpiwhy diff`."};
}

inline Statement say(const Subject& it, const evidence::Paused& seen) {
  return {"a part was not recorded",
          fmt::format(
              "The program paused the recording on {}, for up to {}. The trace cannot tell what it did then.",
              words::ranks(it.found.ranks), time(seen.longest)),
          "To see that part too, record a run in which the program does not call MPI_Pcontrol(0)."};
}

}  // namespace mpiwhy::wording
