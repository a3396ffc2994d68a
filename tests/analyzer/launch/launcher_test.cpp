#include "analyzer/launch/launcher.hpp"

#include <gmock/gmock.h>

namespace mpiwhy::launch {
namespace {

using testing::ElementsAre;

TEST(Launcher, KeepsUsersTextInOneArgument) {
  EXPECT_THAT((Launcher{LauncherKind::hydra, MpiFamily::mpich})
                  .arguments(LaunchSetting::set_variable, "A", "b {0}; c"),
              ElementsAre("-genv", "A", "b {0}; c"));
  EXPECT_THAT((Launcher{LauncherKind::srun, {}}).arguments(LaunchSetting::hosts, "a b,c"),
              ElementsAre("--nodelist=a b,c"));
}

TEST(Launcher, HasNoArgumentsForWhatItCannotDo) {
  EXPECT_THAT((Launcher{LauncherKind::unknown, MpiFamily::open_mpi}).arguments(LaunchSetting::bind_to_cores),
              testing::IsEmpty());
  EXPECT_THAT((Launcher{LauncherKind::srun, MpiFamily::open_mpi})
                  .arguments(LaunchSetting::set_open_mpi_parameter, "pml", "ob1"),
              testing::IsEmpty());
}

TEST(Launcher, SpeaksIntelsHydraApart) {
  EXPECT_THAT((Launcher{LauncherKind::hydra, MpiFamily::mpich}).arguments(LaunchSetting::cores_per_rank, "4"),
              ElementsAre("-bind-to", "core:4"));
  EXPECT_THAT((Launcher{LauncherKind::hydra, MpiFamily::intel}).arguments(LaunchSetting::cores_per_rank, "4"),
              ElementsAre("-genv", "I_MPI_PIN_DOMAIN", "4"));
}

}  // namespace
}  // namespace mpiwhy::launch
