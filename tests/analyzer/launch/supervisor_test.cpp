#include "analyzer/launch/running/supervisor.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

namespace mpiwhy::launch {
namespace {

namespace fs = std::filesystem;

// Each job ends only once both were told to. The second interrupts this process when the first is ready.
TEST(Supervisor, AnInterruptReachesAllJobsAtOnce) {
  const fs::path folder = fs::path(testing::TempDir()) / ("supervisor." + std::to_string(getpid()));
  fs::create_directory(folder);
  const auto job = [&](const std::string& name, const std::string& when_ready) {
    return Invocation{{"sh", "-c",
                       "trap 'touch $0.told' TERM; " + when_ready +
                           "; until [ -e a.told -a -e b.told ]; do sleep 0.02; done; touch $0.ended",
                       name},
                      folder,
                      all_inherited()};
  };
  const std::vector<Outcome> outcomes = Supervisor().run_together(
      {job("a", "touch ready"), job("b", "until [ -e ready ]; do sleep 0.02; done; kill -TERM $PPID")},
      folder / "log", std::nullopt);
  EXPECT_THAT(outcomes, testing::Each(testing::Field(&Outcome::failure, "was interrupted")));
  EXPECT_TRUE(fs::exists(folder / "a.ended") && fs::exists(folder / "b.ended"));
  fs::remove_all(folder);
}

}  // namespace
}  // namespace mpiwhy::launch
