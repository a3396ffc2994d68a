#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline Statement say(const Subject& it, const evidence::BadBuild& seen) {
  const auto [built, flags] = [&]() -> std::pair<const char*, const char*> {
    switch (seen.kind) {
      case Waste::coverage:
        return {"to count its lines for coverage tests", " and without `--coverage` or `-fprofile-*`"};
      case Waste::profiling:
        return {"to call a profiler from each function", " and without `-pg` or `-finstrument-functions`"};
      case Waste::sanitizer: return {"with a sanitizer's checks", " and without `-fsanitize`"};
      default: return {"without optimization", ""};
    }
  }();
  return {"the build is not made for speed",
          fmt::format("The busiest code of {} was built {}.", it.name(seen.file), built),
          fmt::format("Ask for a build with `-O2`{}.", flags),
          it.spent(seen.time) + " on instructions that a release build lacks.",
          "That often speeds up the rest too; one run cannot show by how much."};
}

inline Statement say(const Subject& it, const evidence::Denormals& seen) {
  return {"tiny numbers slow the CPU",
          it.spent(seen.time) +
              " on subnormal numbers (below 1e-308, or 1e-38 in single precision), which this CPU multiplies "
              "or divides slowly.",
          "If values that small do not matter, set them to zero: with a cut-off in the input, or a build "
          "that flushes them (`-ffast-math` when linking, or Intel's `-ftz`). That can change the results."};
}

inline Statement say(const Subject& it, const evidence::ReferenceLibrary& seen) {
  return {
      "the math library is not tuned",
      fmt::format("{} {}in {}, which is the reference version.", it.spent(seen.time),
                  it.found.basis == Basis::assumed ? "" : "on matrix products ", it.name(seen.file)),
      it.has_remedy()
          ? fmt::format("A tuned one is installed: try {}.", it.remedy())
          : "Use a tuned one, such as OpenBLAS, BLIS or MKL: load its module, or ask for it to be installed.",
      "That version is written to be clear, and not to be fast."};
}

inline Statement say(const Subject& it, const evidence::MemoryBound& seen) {
  const bool knows_size = seen.working_set_bytes > 0;
  const std::string data = knows_size ? words::bytes(seen.working_set_bytes) + " a rank" : "memory";
  const std::string bound = phrases::joined(
      {knows_size ? fmt::format("The caches hold {} of that data.", words::bytes(seen.cache_bytes)) : "",
       "The seconds are those loops' whole time; one run cannot show how much of it could be saved."});
  if (it.found.reason == Reason::memory_latency)
    return {"loops wait for memory",
            fmt::format("Loops jump about in {}, and wait for main memory at each jump.", data),
            "See whether a setting sorts or renumbers the data, so that neighbours lie together.", bound,
            "More ranks on a host usually still help."};
  const std::size_t per_host = it.job.ranks_per_host();
  return {"memory's speed limits the loops",
          fmt::format("Loops stream through {} at {}/s, about as fast as a core could read memory then.",
                      data, words::bytes(seen.bytes_per_second)),
          it.has_remedy()
              ? fmt::format("Use the memory of all the sockets: try {}.", it.remedy())
              : fmt::format("Faster cores will not help, and more ranks on a host may not. `mpiwhy sweep "
                            "--layouts {0}x{1},{0}x{2}` measures what a host is worth.",
                            it.job.hosts.size(), std::max<std::size_t>(per_host / 4, 1),
                            std::max<std::size_t>(per_host, 2)),
          bound};
}

}  // namespace mpiwhy::wording
