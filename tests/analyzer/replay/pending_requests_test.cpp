#include "analyzer/timelines/pending_requests.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

namespace mpiwhy::test {
namespace {

TEST(PendingRequests, BehaveAsAMapDoesWhenTheirIdsCollide) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<bool, std::uint8_t>>& steps) {
    using Kind = PendingRequests::Kind;
    PendingRequests pending;
    std::map<std::uint64_t, std::uint32_t> expected;
    std::uint32_t index = 0;
    for (const auto& [adds, choice] : steps) {
      const std::uint64_t request = choice % 5 * 1024 + choice % 2;
      if (adds) {
        ++index;
        RC_ASSERT(pending.add(request, {Kind::send, index}) ==
                  expected.insert_or_assign(request, index).second);
      } else {
        const auto node = expected.extract(request);
        const auto found = pending.take(request);
        RC_ASSERT((found.kind == Kind::none) == node.empty());
        RC_ASSERT(found.index == (node ? node.mapped() : 0));
      }
      RC_ASSERT(pending.size() == expected.size());
    }
  }));
}

}  // namespace
}  // namespace mpiwhy::test
