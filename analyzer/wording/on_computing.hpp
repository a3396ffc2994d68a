#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

// As a share: one rank's seconds would seem at odds with the finding's, which are the run's.
inline std::string spent_on(const Subject& it, const evidence::Overhead& seen, std::string_view what) {
  // The time of several threads is no part of the rank's.
  const std::string spent = seen.time > seen.outside_mpi
                                ? it.spent(seen.time)
                                : fmt::format("{} spent {}{} of {} time outside MPI", it.who(), it.up_to(),
                                              words::percent(part_of(seen.time, seen.outside_mpi)),
                                              it.found.ranks.size() == 1 ? "its" : "their");
  return fmt::format("{} {}{}.", spent, it.found.basis == Basis::assumed ? "in the kernel, presumably " : "",
                     what);
}

inline std::string in_seconds(const Subject& it, const evidence::Overhead& seen) {
  return fmt::format("For rank {} that is {} of {}.{}", seen.rank, time(seen.time), time(seen.outside_mpi),
                     it.found.basis == Basis::assumed
                         ? " Recording with `--sampler timer` would settle what the kernel did."
                         : "");
}

inline Statement say(const Subject& it, const evidence::PageFaults& seen) {
  return {"fresh memory takes time", spent_on(it, seen, "on page faults, as the system handed out memory"),
          it.has_remedy()
              ? fmt::format("The program gets fresh memory again and again. If it does so through malloc, "
                            "let malloc keep it: try {}.",
                            it.remedy())
          : 2 * seen.share_of_first_touches > 1
              ? "Most are the first touch of the memory that the program keeps, which is paid once."
              : "The program gets fresh memory again and again. Curing that saves little while other "
                "ranks take as long.",
          fmt::format("{} It had {}{}.", in_seconds(it, seen), words::counted(seen.faults, "fault"),
                      seen.peak_bytes ? ", and held at most " + size(*seen.peak_bytes) : "")};
}

inline Statement say(const Subject& it, const evidence::SystemCalls& seen) {
  Statement text{"system calls take time", spent_on(it, seen, "in system calls"),
                 "See whether a setting of the program makes those calls less often.", in_seconds(it, seen)};
  if (seen.io_calls > 0) {
    text.evidence += fmt::format(" Rank {} made {} reads and writes, of {} on average.", seen.rank,
                                 words::number(seen.io_calls), size(seen.io_bytes / seen.io_calls));
    text.advice =
        "Have the program use fewer, larger files and requests. Scratch files cost less in /dev/shm.";
  }
  return text;
}

inline Statement say(const Subject& it, const evidence::FileWork& seen) {
  std::vector<std::string> needs;
  if (seen.converting_text > Time{})
    needs.push_back(time(seen.converting_text) + " to turn numbers into text or back");
  if (seen.moving_data > Time{}) needs.push_back(time(seen.moving_data) + " to copy data");
  const bool reads = seen.read_bytes > seen.written_bytes;
  return {
      reads ? "reading files takes time" : "writing files takes time",
      spent_on(it, seen, "on files, and not waiting for a disk"),
      fmt::format(
          "{} less often, or {}.{}", reads ? "Read input" : "Write output",
          seen.converting_text > seen.moving_data ? "in a binary format" : "less of it",
          it.found.ranks.size() == 1 && it.run.ranks.size() > 1 ? " Or let every rank do its own part." : ""),
      fmt::format("{} It needed {}. The job wrote {} and read {}.", in_seconds(it, seen), words::list(needs),
                  size(seen.written_bytes), size(seen.read_bytes))};
}

inline Statement say(const Subject& it, const evidence::Pickling& seen) {
  const bool is_python = it.places.empty() || it.places[0].caller.file.ends_with(".py");
  return {"objects are packed to be sent", spent_on(it, seen, "turning objects into bytes and back"),
          fmt::format("In {}, send what does not change only once, and arrays as they are: {}.", it.line(),
                      is_python ? "mpi4py's capitalized methods (Send, Bcast, Allreduce) do not pickle them"
                                : "give plain types an MPI datatype, as BOOST_IS_MPI_DATATYPE does"),
          in_seconds(it, seen)};
}

inline Statement say(const Subject& it, const evidence::Allocation& seen) {
  const bool fills_matrix = !it.places.empty() && it.places[0].entry.starts_with("Mat");
  return {"memory is allocated too often", spent_on(it, seen, "allocating, growing and freeing memory"),
          fmt::format("Reserve the room that {} needs once, before the loop, and reuse it{}.", it.line(),
                      fills_matrix ? ": preallocate the matrix's rows, as with MatXAIJSetPreallocation" : ""),
          in_seconds(it, seen)};
}

inline Statement say(const Subject&, const evidence::RaisesMean&) {
  return {"a few ranks' chores add to the work",
          "This is the same work that makes the other ranks wait. It also raises the mean rank's computing.",
          "Follow the advice of the finding about those ranks."};
}

inline Statement say(const Subject& it, const evidence::IdleCores& seen) {
  return {"cores are left idle",
          fmt::format("{} had {}{} and kept {} busy. OMP_NUM_THREADS was {}.", it.who(),
                      words::counted(seen.cores, "core"), it.found.ranks.size() > 1 ? " each" : "",
                      seen.threads, it.omp_threads()),
          it.has_remedy() ? fmt::format("Give each core a thread: try {}.", it.remedy())
          : seen.is_threaded()
              ? fmt::format(
                    "The program chose its number of threads itself. Set it to {} in its input or arguments.",
                    seen.cores)
              : fmt::format("Run {} ranks on the same cores, or turn on the program's own threads, or ask "
                            "for fewer cores.",
                            it.job.ranks.size() * seen.cores / seen.threads),
          fmt::format("Rank {} spent {} of its {} in OpenMP's parallel regions. {}", seen.rank,
                      time(seen.in_regions), time(seen.computing),
                      it.found.basis == Basis::assumed
                          ? "One run cannot show whether the rest would divide among more cores."
                          : "The seconds are for those regions, if they divide evenly.")};
}

inline Statement say(const Subject& it, const evidence::SerialSection& seen) {
  return {
      "one thread works alone",
      fmt::format("On {}, the main thread worked alone for up to {} of {}, while the rank's other {} had "
                  "nothing to do.",
                  it.whom(), time(seen.alone), time(seen.computing),
                  seen.threads == 2 ? "thread" : words::counted(seen.threads - 1, "thread")),
      fmt::format(
          "Threads do not share that work, but ranks may. `mpiwhy sweep --layouts {},{}x{}x1` measures that.",
          layout_of(it.run), it.job.hosts.size(), it.job.ranks_per_host() * seen.threads)};
}

}  // namespace mpiwhy::wording
