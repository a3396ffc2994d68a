#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline Sentences say(const Subject& it, const evidence::LateRank& seen) {
  return {fmt::format("{} called MPI_Init up to {} after the others. The last one's process started at {} "
                      "and ran for {} before MPI_Init.",
                      it.who(), time(seen.late), time(seen.process_start), time(seen.before_init)),
          seen.process_start > seen.before_init
              ? "The launcher was slow to start it. Check that host's prolog, login scripts and name lookup."
              : "Check what that rank does or loads before MPI_Init, and that host's file system."};
}

inline Sentences say(const Subject&, const evidence::BeforeInit& seen) {
  return {fmt::format("The usual rank called MPI_Init only after {}; MPI_Init itself took {}.",
                      time(seen.before), time(seen.inside)),
          "That time goes to starting the processes, loading libraries or Python modules, and the program's "
          "own set-up. Try the program and its libraries on a local disk; `LD_DEBUG=statistics` shows the "
          "loader's part."};
}

inline Sentences say(const Subject& it, const evidence::SlowInit& seen) {
  std::string text =
      fmt::format("MPI_Init took {} after the last rank had entered it (at most {}, on rank {}).",
                  time(seen.inside), time(seen.longest), seen.slowest);
  if (seen.library) {
    const auto& [entry, system_call] = *seen.library;
    text += fmt::format(" For {} of that it {} in {}, under {}.", words::seconds(entry.seconds),
                        system_call ? "waited" : "computed", entry.library, entry.name);
    if (system_call) text += fmt::format(" It slept in {}.", phrases::system_call(*system_call));
  }
  return {text,
          it.has_remedy()
              ? fmt::format("It is paid once. On one host Open MPI need not look for a network: try {}, but "
                            "not on several hosts.",
                            it.remedy())
              : fmt::format("It is paid once, so a longer run dilutes it. If it matters, try {}.",
                            other_start(it.job))};
}

inline Sentences say(const Subject&, const evidence::SlowLauncher& seen) {
  return {fmt::format(
              "The launcher ran for {} before the first rank started. That time lies outside the wall time.",
              time(seen.launch)),
          "Time the same launcher with `hostname` in place of the program. If that is as slow, check "
          "name lookup, login scripts and prologs on these hosts, and the file system that MPI is on."};
}

inline Sentences say(const Subject& it, const evidence::SlowFinalize& seen) {
  return {fmt::format("MPI_Finalize took {} after the last rank had entered it; {} left it last.",
                      time(seen.longest), phrases::ranks_on_hosts(it.run, std::array{seen.last})),
          "It is paid once, so a longer run dilutes it. If it matters, record the job under another "
          "launcher or MPI and compare with `mpiwhy diff`."};
}

inline Sentences say(const Subject& it, const evidence::Paused& seen) {
  return {fmt::format(
              "The program paused the recording on {}, for up to {}. The trace cannot tell what it did then.",
              words::ranks(it.found.ranks), time(seen.longest)),
          "To see that part too, record a run in which the program does not call MPI_Pcontrol(0)."};
}

}  // namespace mpiwhy::wording
