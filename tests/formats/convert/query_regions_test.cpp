#include "formats/convert/events/query_regions.hpp"

#include <gmock/gmock.h>

namespace mpiwhy::formats::convert {
namespace {

using journal::Ticks;
using testing::ElementsAre;
using testing::Pair;

journal::Entry queries_of(std::uint32_t site, Ticks first, Ticks ticks) {
  return {.type = journal::Entry::Type::queries,
          .site = site,
          .enter = first,
          .leave = first,
          .folded_calls = 100,
          .folded_ticks = ticks};
}

// Two sites' queries, first seen at 150 and 160, in a gap that begins at 100.
std::vector<std::pair<Ticks, Ticks>> regions_until(Ticks gap_end) {
  QueryRegions regions;
  regions.add(queries_of(1, 150, 300), 100);
  regions.add(queries_of(2, 160, 100), 100);
  std::vector<std::pair<Ticks, Ticks>> spans;
  for (const journal::Entry& region : regions.lay_out(gap_end))
    spans.emplace_back(region.enter, region.leave);
  return spans;
}

TEST(CountedQueries, FollowEachOtherFromTheFirst) {
  EXPECT_THAT(regions_until(1000), ElementsAre(Pair(150, 450), Pair(450, 550)));
}

TEST(CountedQueries, MoveForwardInTheirGapToFit) {
  EXPECT_THAT(regions_until(520), ElementsAre(Pair(120, 420), Pair(420, 520)));
}

TEST(CountedQueries, ShareAGapThatIsTooShort) {
  EXPECT_THAT(regions_until(300), ElementsAre(Pair(100, 250), Pair(250, 300)));
}

TEST(CountedQueries, OfOneSiteAreLaidOutApart) {
  QueryRegions regions;
  regions.add(queries_of(1, 150, 300), 100);
  EXPECT_FALSE(regions.takes(queries_of(1, 900, 300)));
  EXPECT_TRUE(regions.takes(queries_of(2, 900, 300)));
}

}  // namespace
}  // namespace mpiwhy::formats::convert
