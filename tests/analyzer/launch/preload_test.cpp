#include "analyzer/launch/preload.hpp"

#include <gmock/gmock.h>

namespace mpiwhy::launch {
namespace {

using testing::ElementsAre;

TEST(Exports, ReachEachProgramOfTheJob) {
  EXPECT_THAT(with_exports({"mpirun", "-np", "1", "a", ":", "b"}, {"V"}, "ours.so"),
              ElementsAre("mpirun", "-x", "V", "-np", "1", "a", ":", "-x", "V", "b"));
}

TEST(Exports, KeepALibraryThatTheUserPreloads) {
  EXPECT_THAT(with_exports({"mpirun", "-x", "LD_PRELOAD=theirs.so", "a"}, {}, "ours.so"),
              ElementsAre("mpirun", "-x", "LD_PRELOAD=theirs.so:ours.so", "a"));
}

}  // namespace
}  // namespace mpiwhy::launch
