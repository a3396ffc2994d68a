#include "analyzer/launch/job_command.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "analyzer/model/words.hpp"
#include "formats/base/input_error.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::launch {
namespace {

namespace fs = std::filesystem;

// Launchers are known by their files, so these tests bring empty ones.
class Commands : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder_);
    for (const char* name : {"orterun", "mpiexec.hydra", "app", "test"}) {
      std::ofstream(folder_ / name).close();
      fs::permissions(folder_ / name, fs::perms::owner_all);
    }
    setenv("PATH", folder_.c_str(), 1);
  }
  void TearDown() override { fs::remove_all(folder_); }

  static JobCommand command_of(std::string_view line) {
    const auto parts = formats::text::split(line);
    return JobCommand(std::vector<std::string>(parts.begin(), parts.end()));
  }
  static std::string fixed(std::string_view line, const Fix& fix) {
    return words::command(command_of(line).with(fix).words());
  }
  static std::string laid_out(std::string_view line, const Layout& layout,
                              const std::vector<std::string>& hosts = {}) {
    return words::command(command_of(line).with(layout, hosts).words());
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / ("mpiwhy-launchers-" + std::to_string(getpid()));
};

TEST_F(Commands, AFixThatPreloadsALibraryKeepsTheUsersOwn) {
  const Fix fix{{"-x", "LD_PRELOAD=/b.so"}, {{"LD_PRELOAD", "/b.so"}}};
  EXPECT_EQ(fixed("orterun -x LD_PRELOAD=/a.so app", fix), "orterun -x LD_PRELOAD=/a.so:/b.so app");
}

TEST_F(Commands, ANewBindingReplacesEveryOldOneAndLeavesTheProgramAlone) {
  EXPECT_EQ(fixed("time orterun --cpu-set 0 -np 2 --timeout 9 env A=1 taskset -c 0 app --bind-to x taskset",
                  {{"--bind-to", "core"}}),
            "time orterun -np 2 --timeout 9 --bind-to core env A=1 app --bind-to x taskset");
}

TEST_F(Commands, AVariableGoesWhereverItWasSet) {
  const Fix fix{{"-x", "A=2"}, {{"A", "2"}}, {"OMPI_MCA_btl"}};
  EXPECT_EQ(fixed("env A=1 orterun -x A -mca btl tcp --mca pml ob1 env OMPI_MCA_btl=tcp app A=1", fix),
            "orterun --mca pml ob1 -x A=2 app A=1");
  setenv("HARMFUL", "1", 1);
  EXPECT_EQ(fixed("srun -p test -n4 --export=B,A=1 app", {{}, {{"A", "2"}}, {"HARMFUL"}}),
            "env -u HARMFUL A=2 srun -p test -n4 --export=B,A app");
}

TEST_F(Commands, ALayoutIsSaidInEachLaunchersWords) {
  EXPECT_EQ(laid_out("orterun -n 9 --map-by node -H c app", {2, 4}, {"a", "b", "c"}),
            "orterun --host a:4,b:4 --map-by ppr:4:node -np 8 app");
  EXPECT_EQ(laid_out("mpiexec.hydra -n 9 app", {1, 2, 3}),
            "mpiexec.hydra -bind-to core:3 -ppn 2 -genv OMP_NUM_THREADS 3 -np 2 app");
  EXPECT_EQ(laid_out("srun -N3 --ntasks 9 --mpi=pmix app", {2, 4}),
            "srun --mpi=pmix --nodes=2 --ntasks-per-node=4 --ntasks=8 app");
}

TEST_F(Commands, ANewMappingKeepsTheModifiersOfTheOld) {
  EXPECT_EQ(laid_out("orterun --map-by slot:PE=2,OVERSUBSCRIBE app", {1, 3}, {"a"}),
            "orterun --host a:6 --map-by ppr:3:node:PE=2,OVERSUBSCRIBE -np 3 app");
  for (const char* line :
       {"orterun --cpus-per-proc 2 app", "orterun -mca rmaps_base_mapping_policy ppr:4:node:PE=2 app",
        "env OMPI_MCA_rmaps_base_mapping_policy=core:PE=2 orterun app"})
    EXPECT_EQ(laid_out(line, {1, 1}), "orterun --map-by ppr:1:node:PE=2 -np 1 app") << line;
  EXPECT_EQ(fixed("orterun --map-by node:PE=2 app", {{"--map-by", "ppr:4:node:OVERSUBSCRIBE"}}),
            "orterun --map-by ppr:4:node:OVERSUBSCRIBE,PE=2 app");
  EXPECT_EQ(Mapping("core:PE-LIST=0,2:SPAN").text(':'), "core:PE-LIST=0,2:SPAN");
}

TEST_F(Commands, WhatALayoutOverrulesIsNamed) {
  const auto overruled = [](std::string_view line) {
    return command_of(line).with({1, 2, 3}, {}).overruled();
  };
  EXPECT_THAT(overruled("orterun --map-by slot:PE=2 --bind-to socket app"),
              testing::ElementsAre("--map-by slot:PE=2", "--bind-to socket"));
  EXPECT_THAT(overruled("orterun --map-by ppr:1:numa app"), testing::ElementsAre("--map-by ppr:1:numa"));
  EXPECT_THAT(overruled("srun -c4 --cpus-per-gpu=2 app"), testing::ElementsAre("--cpus-per-gpu=2", "-c4"));
  for (const char* line :
       {"orterun -np 9 -N 3 --map-by slot:PE=3 --bind-to core:overload-allowed app", "srun -n9 -c 3 app"})
    EXPECT_THAT(overruled(line), testing::IsEmpty()) << line;
}

TEST_F(Commands, RanksThatAreNotBoundStaySo) {
  EXPECT_EQ(laid_out("orterun --bind-to none --map-by slot:PE=4 app", {1, 1, 2}),
            "orterun --map-by ppr:1:node:PE=2 --bind-to none -x OMP_NUM_THREADS=2 -np 1 app");
  EXPECT_THAT(laid_out("env OMPI_MCA_hwloc_base_binding_policy=none orterun app", {1, 1, 2}),
              testing::Not(testing::HasSubstr("--bind-to")));
}

TEST_F(Commands, HardwareThreadsAndGpusSurvive) {
  EXPECT_EQ(laid_out("orterun --use-hwthread-cpus app", {1, 1, 2}),
            "orterun --use-hwthread-cpus --map-by ppr:1:node:PE=2 --bind-to hwthread -x OMP_NUM_THREADS=2 "
            "-np 1 app");
  EXPECT_EQ(laid_out("srun --gpus-per-task 1 --hint=multithread app", {1, 2, 4}),
            "env OMP_NUM_THREADS=4 srun --gpus-per-task 1 --hint=multithread --nodes=1 --cpus-per-task=4 "
            "--ntasks-per-node=2 --ntasks=2 app");
  EXPECT_THAT(laid_out("srun app", {1, 2, 4}), testing::HasSubstr("--threads-per-core=1"));
  // srun refuses --ntasks-per-node beside the first, and --cpu-bind beside the second.
  EXPECT_EQ(laid_out("srun --ntasks-per-gpu=2 app", {2, 4}),
            "srun --ntasks-per-gpu=2 --nodes=2 --ntasks=8 app");
  EXPECT_EQ(fixed("srun --hint=nomultithread app", {{"--cpu-bind=cores"}}),
            "srun --threads-per-core=1 --cpu-bind=cores app");
}

TEST_F(Commands, AMemoryPolicyOutlastsANewBinding) {
  EXPECT_EQ(fixed("orterun numactl -C 0 -i all --cpunodebind=0 app", {{"--bind-to", "core"}}),
            "orterun --bind-to core numactl -i all app");
  EXPECT_THAT(laid_out("orterun numactl -N 0 -m 0 app", {1, 1, 2}),
              testing::EndsWith("numactl -N 0 -m 0 app"));
}

TEST_F(Commands, TheRecorderStandsBeforeALauncherThatSendsTheProgram) {
  EXPECT_EQ(
      words::command(command_of("srun --bcast app").words(std::vector<std::string>{"mpiwhy", "record"})),
      "mpiwhy record srun --bcast app");
}

TEST_F(Commands, WhatCannotBeChangedSafelyIsRefused) {
  for (const char* line :
       {"app", "orterun -np 2", "orterun app : app", "orterun mpiwhy record app", "mpirun app"})
    EXPECT_THROW(command_of(line), formats::InputError) << line;
}

}  // namespace
}  // namespace mpiwhy::launch
