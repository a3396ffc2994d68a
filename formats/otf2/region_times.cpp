#include "formats/otf2/region_times.hpp"

namespace mpiwhy::formats::otf2 {
namespace {

// The innermost region and, if that is a runtime's, the program's innermost one.
CodeSample sample_in(const Definitions& definitions, const std::vector<std::uint32_t>& regions) {
  CodeSample sample{};
  for (std::size_t depth = 1; depth <= std::min(regions.size(), CallPaths::deepest); ++depth) {
    const auto path = definitions.references.path_of_region.find(regions[regions.size() - depth]);
    if (!path) continue;
    const bool is_programs = definitions.paths.place_of(*path).library.empty();
    if (sample.path == 0)
      sample.path = *path;
    else if (is_programs)
      sample.caller = *path;
    if (is_programs) break;
  }
  return sample;
}

}  // namespace

void RegionTimes::add(const Definitions& definitions, const std::vector<std::uint32_t>& regions, Time from,
                      Time to, EventSink& sink) {
  // Fine enough for a part of the run to get its share.
  constexpr Time longest_sum = std::chrono::milliseconds(10);
  constexpr Time::rep most_pieces = 1024;
  CodeSample piece = sample_in(definitions, regions);
  if (piece.path != 0) sink.region_time(piece.path, piece.caller, from, to);
  const Time length = std::max(longest_sum, (to - from) / most_pieces);
  for (; piece.path != 0 && from < to; from += piece.weight) {
    piece.weight = std::min(length, to - from);
    if (!sums_.empty() && from - sums_[0].time >= longest_sum / 2) flush(sink);
    piece.time = sums_.empty() ? from + piece.weight / 2 : sums_[0].time;
    const auto same = std::ranges::find_if(
        sums_, [&](const CodeSample& sum) { return sum.path == piece.path && sum.caller == piece.caller; });
    if (same == sums_.end())
      sums_.push_back(piece);
    else
      same->weight += piece.weight;
  }
}

}  // namespace mpiwhy::formats::otf2
