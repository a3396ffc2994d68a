#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline constexpr const char* sample_to_settle =
    "Record a longer run, with sampling on, to see the system call and the file; `mpiwhy doctor` says "
    "whether this host allows sampling.";

inline std::string slept(const Subject& it, Time longest, std::string_view how) {
  return fmt::format("{} slept outside MPI for {}{}{}.", it.who(), it.up_to(), time(longest), how);
}

inline std::string mostly_in(const Subject& it, const evidence::SleepPlace& place) {
  return ", mostly in " + it.name(phrases::system_call(place.system_call));
}

inline std::string on_system_call(const Subject& it, const std::optional<evidence::SleepPlace>& place) {
  if (!place) return "";
  return fmt::format("The sleep was mostly in {}{}, called from {}.",
                     phrases::system_call(place->system_call), place->has_other_files ? " and others" : "",
                     phrases::function(it.run, place->caller));
}

inline Statement say(const Subject& it, const evidence::FileSleep& seen) {
  const std::string how = seen.bytes > 0 ? " while reading or writing " + size(seen.bytes)
                          : seen.place   ? mostly_in(it, *seen.place)
                                         : " on files";
  return {"ranks wait for files", slept(it, seen.longest, how + phrases::file_system(it.run, seen.rank)),
          "Try the job's files on a local disk or in /dev/shm, or write output less often.",
          on_system_call(it, seen.place),
          "If that cures it, show these figures to whoever runs the file server."};
}

inline Statement say(const Subject& it, const evidence::OtherSleep& seen) {
  constexpr const char* heading = "ranks sleep outside MPI";
  if (seen.place)
    return {heading, slept(it, seen.longest, mostly_in(it, *seen.place)),
            "See whether a setting of the program shortens or removes that wait.",
            on_system_call(it, seen.place)};
  return {heading, slept(it, seen.longest, ", and read or wrote nothing meanwhile"),
          "Look there for a sleep, a lock, or a wait for a device or another process.",
          "Opening files and paging look the same from here.", sample_to_settle};
}

inline Statement say(const Subject& it, const evidence::UnknownSleep& seen) {
  return {"ranks sleep outside MPI",
          slept(it, seen.longest, ". The trace does not settle whether files held it up"), sample_to_settle};
}

inline Statement say(const Subject&, const evidence::SmallRequests& seen) {
  return {"files are read or written in small pieces",
          fmt::format("{} moved only {} each on average.", words::counted(seen.calls, "call"),
                      size(seen.bytes / seen.calls)),
          "Make the requests larger: have the program gather its data and write it at once.",
          "Each request has a fixed cost, whatever its size."};
}

inline Statement say(const Subject& it, const evidence::Flushes& seen) {
  const ActivityShare* doing = it.places.empty() ? nullptr : it.places[0].activity();
  const bool reopens = doing != nullptr && doing->activity == Activity::opening;
  const char* done = reopens ? "opened and closed" : "flushed";
  return {
      reopens ? "files are reopened too often" : "files are flushed too often",
      seen.calls > 0 ? fmt::format("Files are {} {} times, with {} each time.", done,
                                   words::number(seen.calls), size(seen.bytes / seen.calls))
                     : fmt::format("On {}, files are {} again and again.", it.whom(), done),
      reopens
          ? fmt::format(
                "Open the file once, outside the loop around {}, and keep it open or keep what was read.",
                it.line())
          : fmt::format("In {}, flush once at the end or at a checkpoint, not after each write.", it.line())};
}

inline Statement say(const Subject& it, const evidence::OtherFileCalls&) {
  return {"MPI's file calls take long", it.with_figure(""),
          "Try writing output less often, or to a faster file system; on Lustre, stripe the folder with `lfs "
          "setstripe -c`.",
          "Small requests do not explain that time."};
}

}  // namespace mpiwhy::wording
