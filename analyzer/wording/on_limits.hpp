#pragma once

#include "analyzer/wording/subject.hpp"

namespace mpiwhy::wording {

inline Sentences say(const Subject& it, const evidence::BadBuild& seen) {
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
  return {
      fmt::format("The hot code of {} was built {}. {} on instructions that a release build lacks.",
                  seen.file, built, phrases::spent(it.run, it.found.ranks, seen.time)),
      fmt::format(
          "Ask for a build with `-O2`{}. That often speeds up the rest too; one run cannot show by how much.",
          flags)};
}

inline Sentences say(const Subject& it, const evidence::Denormals& seen) {
  return {phrases::spent(it.run, it.found.ranks, seen.time) +
              " on subnormal numbers (below 1e-308, or 1e-38 in single precision), which this CPU multiplies "
              "or divides slowly.",
          "If values that small do not matter, set them to zero: with a cut-off in the input, or a build "
          "that flushes them (`-ffast-math` when linking, or Intel's `-ftz`). That can change the results."};
}

inline Sentences say(const Subject& it, const evidence::ReferenceLibrary& seen) {
  const std::string text = fmt::format(
      "{} {}in {}. That is the reference version, which is written to be clear and not to be fast.",
      phrases::spent(it.run, it.found.ranks, seen.time),
      it.found.basis == Basis::assumed ? "" : "on matrix products ", seen.file);
  if (it.has_remedy()) return {text, fmt::format("A tuned one is installed: try {}.", it.remedy())};
  return {text,
          "Use a tuned one, such as OpenBLAS, BLIS or MKL: load its module, or ask for it to be installed."};
}

inline Sentences say(const Subject& it, const evidence::MemoryBound& seen) {
  const std::string data =
      seen.working_set_bytes == 0
          ? "memory"
          : fmt::format("about {} a rank, of which the caches hold {}", words::bytes(seen.working_set_bytes),
                        words::bytes(seen.cache_bytes));
  constexpr const char* bound =
      "The seconds are those loops' whole time; one run cannot show how much of it could be saved.";
  if (it.found.reason == Reason::memory_latency)
    return {fmt::format("Loops jump about in {}, and wait for main memory at each jump. {}", data, bound),
            "See whether a setting sorts or renumbers the data, so that neighbours lie together. More ranks "
            "on a host usually still help."};
  const std::string text = fmt::format(
      "Loops stream through {}, at {}/s. That is about as fast as a core could read memory then. {}", data,
      words::bytes(seen.bytes_per_second), bound);
  if (it.has_remedy()) return {text, fmt::format("Use the memory of all the sockets: try {}.", it.remedy())};
  const std::size_t per_host = it.job.ranks_per_host();
  return {text, fmt::format("Faster cores will not help, and more ranks on a host may not. `mpiwhy sweep "
                            "--layouts {0}x{1},{0}x{2}` measures what a host is worth.",
                            it.job.hosts.size(), std::max<std::size_t>(per_host / 4, 1),
                            std::max<std::size_t>(per_host, 2))};
}

}  // namespace mpiwhy::wording
