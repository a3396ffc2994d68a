#include "formats/convert/events/handles.hpp"

#include <gmock/gmock.h>

#include "formats/convert/definitions/communicators.hpp"
#include "formats/convert/events/requests.hpp"
#include "formats/folder/journals.hpp"
#include "tests/formats/journal/builder/journal_builder.hpp"

namespace mpiwhy::formats::convert {
namespace {

using journal::Origin;
using testing::ElementsAre;

// Six ranks split into the even and the odd, backwards, and do not list the members, as in a large job.
RankSummary after_split(std::uint32_t rank) {
  RankSummary summary{.rank = rank, .ranks = 6};
  Handles handles(summary);
  const auto define = [&](Origin origin, const journal::Communicator& body) {
    handles.define_communicator(
        journal::Item(journal::JournalBuilder().put(journal::Kind::communicator, origin, body).words.data()));
  };
  define(Origin::world, {.handle = 1, .rank = rank, .size = 6});
  define(Origin::split,
         {.handle = 100 + rank, .parent = 1, .rank = 2 - rank / 2, .size = 3, .leader = 4 + rank % 2});
  return summary;
}

TEST(Communicators, AreAssembledFromEachMembersOwnPlace) {
  Communicators all;
  for (const std::uint32_t rank : {0, 1, 2, 4, 5}) all.add(after_split(rank));
  all.fill_gaps({3});
  ASSERT_EQ(all.all().size(), 3);
  EXPECT_THAT(all.all()[1].groups[0], ElementsAre(4, 2, 0));
  EXPECT_THAT(all.all()[2].groups[0], ElementsAre(5, 3, 1));
}

Operations tagged(std::int32_t tag) {
  Operations operations;
  operations.add({.tag = tag});
  return operations;
}

TEST(Requests, ThatShareAHandleEndInTheOrderTheyBegan) {
  Requests requests;
  int begun = 0;
  for (int tag = 0; tag < 50; ++tag) {
    while (begun < std::min(tag + 3, 50)) requests.add(7, tagged(begun++), false);
    EXPECT_EQ(requests.with(7).oldest()->operations.begin()->tag, tag);
    requests.with(7).remove_oldest();
  }
  EXPECT_EQ(requests.with(7).oldest(), nullptr);
}

TEST(Requests, ThatEndedDuringAPauseGiveWayToTheNext) {
  Requests requests;
  requests.add(7, tagged(1), false);
  requests.note_pause();
  requests.add(7, tagged(2), false);
  EXPECT_EQ(requests.with(7).oldest()->operations.begin()->tag, 2);
}

TEST(RankLists, StayShort) {
  EXPECT_EQ(folder::describe_ranks({3}), "rank 3");
  EXPECT_EQ(folder::describe_ranks({0, 4, 5, 6}), "ranks 0, 4-6");
  std::vector<std::uint32_t> even;
  for (std::uint32_t rank = 0; rank < 10'000; rank += 2) even.push_back(rank);
  EXPECT_LT(folder::describe_ranks(even).size(), 80);
}

}  // namespace
}  // namespace mpiwhy::formats::convert
