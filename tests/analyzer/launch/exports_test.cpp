#include "analyzer/launch/exports.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "analyzer/model/words.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

// Launchers are known by their files, so these tests bring empty ones.
class KeptVariables : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    for (const char* name : {"orterun", "mpiexec.hydra", "srun", "app", "env", "timeout"}) {
      std::ofstream(folder_ / name).close();
      std::filesystem::permissions(folder_ / name, std::filesystem::perms::owner_all);
    }
    setenv("PATH", folder_.c_str(), 1);
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  static std::string kept(std::string_view line) {
    const auto parts = formats::text::split(line);
    StagedCommand command(std::vector<std::string>(parts.begin(), parts.end()));
    keep_variables(command, {{"LD_PRELOAD", "ours"}, {"V", "1"}});
    return words::command(command.words());
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("mpiwhy-exports-" + std::to_string(getpid()));
};

TEST_F(KeptVariables, JoinALibraryThatTheUserPreloads) {
  EXPECT_EQ(kept("orterun -x LD_PRELOAD=x -x V=2 app : -x LD_PRELOAD= -- env LD_PRELOAD=y app"),
            "orterun -x LD_PRELOAD=x:ours -x V=2 app : -x LD_PRELOAD=ours -- env LD_PRELOAD=y:ours app");
  EXPECT_EQ(kept("mpiexec.hydra -genv LD_PRELOAD x -genv=LD_PRELOAD=y -env LD_PRELOAD=z app"),
            "mpiexec.hydra -genv LD_PRELOAD x:ours -genv=LD_PRELOAD=y:ours -env LD_PRELOAD=z:ours app");
  EXPECT_EQ(kept("srun --export ALL,LD_PRELOAD=x app"), "srun --export ALL,LD_PRELOAD=x:ours app");
}

TEST_F(KeptVariables, ComeBackAfterEnvHasRemovedThem) {
  EXPECT_EQ(kept("timeout -s KILL 5 env -i A=1 app"), "timeout -s KILL 5 env -i A=1 LD_PRELOAD=ours V=1 app");
  EXPECT_EQ(kept("app 3 env -u LD_PRELOAD srun app"), "app 3 env -u LD_PRELOAD LD_PRELOAD=ours srun app");
  EXPECT_EQ(kept("env -vuV -C /bin -- app"), "env -vuV -C /bin -- V=1 app");
}

TEST_F(KeptVariables, AreAddedToALaunchersList) {
  EXPECT_EQ(kept("srun --export=none --bcast app"), "srun --export=LD_PRELOAD=ours,V --bcast app");
  EXPECT_EQ(with_slurm_exports("A='1,V',VV", {{"V", "1"}}), "A='1,V',VV,V");
  EXPECT_EQ(kept("mpiexec.hydra -genvlist A,V app"), "mpiexec.hydra -genvlist A,V -genv LD_PRELOAD ours app");
  EXPECT_EQ(kept("mpiexec.hydra -genv LD_PRELOAD x app : -envnone app"),
            "mpiexec.hydra -genv LD_PRELOAD x:ours app : -envnone -env V 1 app");
}

TEST_F(KeptVariables, LeaveAProgramsArgumentsAlone) {
  for (const char* line : {"app env -i app", "orterun app -x LD_PRELOAD=x env -i", "timeout 5 app env -i app",
                           "srun app --export=NONE", "env -i -S app", "env -u", "mpiexec.hydra -genv"})
    EXPECT_EQ(kept(line), line);
}

}  // namespace
}  // namespace mpiwhy::launch
