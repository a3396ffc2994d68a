#include <fmt/format.h>

#include "analyzer/advice/host_capacity.hpp"
#include "analyzer/advice/remedies.hpp"
#include "analyzer/rules/extra_computing.hpp"
#include "tests/analyzer/fixture/explanations.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

using testing::ElementsAre;

Stack in_runtime(const std::string& function, const std::string& library = "libcuda.so.1") {
  return {in("lib+0x10", "/opt/" + library), in(function, "/opt/" + library), at("advance", 212)};
}
Stretch waiting_for_gpu(Time length, Doing doing = Doing::running) {
  return {length, in_runtime("cuStreamSynchronize"), doing};
}
Stretch on_host(Time length) { return {length, {at("boundary", 40)}}; }

// For a run of 10 s.
std::string gpu_line(int index, const std::string& use, int percent, int processes = 1) {
  return fmt::format("nvidia GPU-{0} {0} {1} {2} 0 5000 {3},{3} A100\n", index, use, processes, percent);
}

using Gpus = Code;

TEST_F(Gpus, EachRuntimesWaitIsSeen) {
  for (const auto& [function, library] :
       std::map<std::string, std::string>{{"cuCtxSynchronize", "libcuda.so.550.54"},
                                          {"cudaDeviceSynchronize", "app"},
                                          {"cudaMemcpy", "libcudart.so.12"},
                                          {"hipStreamSynchronize", "libamdhip64.so.6"},
                                          {"hsa_signal_wait_scacquire", "libhsa-runtime64.so.1"},
                                          {"clWaitForEvents", "libOpenCL.so.1"},
                                          {"zeCommandQueueSynchronize", "libze_loader.so.1"},
                                          {"zeEventHostSynchronize", "libze_intel_gpu.so.1"},
                                          {"ncclGroupEnd", "libnccl.so.2"}}) {
    const auto run = run_with({{{{7s, in_runtime(function, library)}, on_host(3s)}}});
    EXPECT_EQ(run.ranks[0].gpu.waited, 7s) << function;
    EXPECT_EQ(make_report(run).places[0].entry, function);
  }
}

TEST_F(Gpus, AProgramsOwnFunctionIsNoWaitWhateverItsName) {
  const auto run = run_with({{{{7s, {at("cudaSolveAndSynchronize", 3)}}}}});
  EXPECT_FALSE(run.job->uses_gpus);
}

TEST_F(Gpus, ThoseThatMpiLooksForAreNotTheJobs) {
  Stack probing = in_runtime("clGetPlatformIDs", "libOpenCL.so.1");
  probing.insert(probing.end() - 1, in("PMPI_Init", "/lib/libmpi.so.40"));
  EXPECT_FALSE(run_with({{{{1s, probing}, on_host(9s)}}}).job->uses_gpus);
}

TEST_F(Gpus, CoresThatOnlyWaitGetNoThreads) {
  const Properties four_cores{{"mpiwhy::setting::SLURM_CPUS_PER_TASK", "4"},
                              {"mpiwhy::setting::OMP_NUM_THREADS", "1"}};
  EXPECT_EQ(first_of(findings_with({{{on_host(10s)}}}, four_cores, {"0-3"})), "compute/idle_cores");
  EXPECT_EQ(first_of(findings_with({{{waiting_for_gpu(9s), on_host(1s)}}}, four_cores, {"0-3"})), "none");
  Stretch in_a_region = waiting_for_gpu(10s);
  in_a_region.stack.push_back(in("GOMP_parallel", "/lib/libgomp.so.1"));
  EXPECT_EQ(first_of(findings_with({{{in_a_region}}}, four_cores, {"0-3"})), "none");
}

TEST_F(Gpus, NeitherSleepNorSystemCallsAreFaultsOfAWait) {
  for (const Doing doing : {Doing::asleep, Doing::system_call}) {
    const auto run = run_with({{{waiting_for_gpu(8s, doing), on_host(2s)}}});
    EXPECT_EQ(run.ranks[0].gpu.waited, 8s);
    EXPECT_EQ(first_of(make_report(run).findings), "none");
  }
}

TEST_F(Gpus, AnotherSleepBesideItKeepsItsSeconds) {
  const auto run = run_with(
      {{{waiting_for_gpu(6s, Doing::asleep), {4s, {in_libc("usleep"), at("main", 9)}, Doing::asleep}}}});
  EXPECT_EQ(run.ranks[0].gpu.waited, 6s);
  EXPECT_NEAR(cause_of(run, Cause::blocked), 4, 1e-6);
}

TEST_F(Gpus, TheRuntimesOwnThreadsAreNeitherWorkersNorWaits) {
  const Stretch proxy{10s,
                      {in("cudaEventQuery", "/opt/libcudart.so.12"), in("lib+0x10", "/opt/libnccl.so.2")},
                      Doing::running,
                      1};
  const auto run = run_with({{{waiting_for_gpu(6s), on_host(4s), proxy}}}, {}, {"0-3"});
  EXPECT_EQ(run.ranks[0].gpu.waited, 6s);
  EXPECT_EQ(run.ranks[0].work.threads, 1);
}

TEST_F(Gpus, OnlyLookingForThemIsNoUse) {
  const auto run = run_with({{{{1s, in_runtime("cuInit")}, on_host(9s)}}},
                            {{"mpiwhy::setting::SLURM_CPUS_PER_TASK", "4"}}, {"0-3"});
  EXPECT_FALSE(run.job->uses_gpus);
  EXPECT_EQ(explanation_of(run).reason, Reason::idle_cores);
}

TEST_F(Gpus, ThreadsThatWaitInTurnAddUpAndThoseSideBySideDoNot) {
  for (const bool in_turn : {true, false}) {
    Trace trace = new_trace({0});
    trace.set_property(property::sampling, "perf");
    auto& thread = trace.thread(0).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
    for (const int number : {1, 2, 3})
      thread.code(in_turn ? 3s * number : 3s, 3s, waiting_for_gpu(0s).stack, Doing::running, number);
    thread.sample(10s, sample_of(1s, 0s, 1, 0, 9s)).finalize(10s, 10s);
    EXPECT_EQ(run_of(trace).ranks[0].gpu.waited, in_turn ? 9s : 3s);
  }
}

TEST_F(Gpus, BriefThreadsThatWereSampledSpeakForThoseThatWereMissed) {
  Trace trace = new_trace({0});
  trace.set_property(property::sampling, "perf");
  auto& thread = trace.thread(0).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
  for (const int number : {1, 2})
    thread.code(3s * number, 1s, waiting_for_gpu(0s).stack, Doing::running, number);
  thread.code(9s, 1s, on_host(0s).stack, Doing::running, 3);
  thread.sample(10s, sample_of(1s, 0s, 1, 0, 9s)).finalize(10s, 10s);
  EXPECT_EQ(run_of(trace).ranks[0].gpu.waited, 9s * 2 / 3);
}

TEST_F(Gpus, SleepForAThreadIsAWaitAsFarAsTheGpuWorksAndNoThreadRuns) {
  const Stretch joining{10s, {in_kernel("futex", ""), in_libc("pthread_join"), at("main", 5)}, Doing::asleep};
  Stretch working = on_host(2s);
  working.thread = 1;
  const auto run = run_with({{{joining, working}}}, {{property::gpus, gpu_line(0, "used", 50)}});
  EXPECT_EQ(run.ranks[0].gpu.waited, 5s);
  EXPECT_NEAR(cause_of(run, Cause::blocked), 3, 1e-6);
}

TEST_F(Gpus, AnyCallWaitsWhileTheGpuNeverRests) {
  const auto waited_at = [&](int percent) {
    return run_with({{{{10s, in_runtime("cuMemFree_v2")}}}}, {{property::gpus, gpu_line(0, "used", percent)}})
        .ranks[0]
        .gpu.waited;
  };
  EXPECT_EQ(waited_at(98), 10s);
  EXPECT_EQ(waited_at(10), 0s);
}

TEST_F(Gpus, AnIdleCardOfAnotherMakerIsNotTheRanks) {
  const auto run = run_with({{{{10s, in_runtime("zeEventHostSynchronize", "libze_loader.so.1")}}}},
                            {{property::gpus, gpu_line(0, "visible", 0, 1)}});
  EXPECT_THAT(run.gpus.at(0).ranks, testing::IsEmpty());
}

TEST_F(Gpus, RanksThatTakeTurnsOnOneHaveNoMovingImbalance) {
  for (const bool has_idle_gpu : {true, false}) {
    Trace trace = new_trace({0, 0});
    trace.set_property(property::sampling, "perf");
    trace.set_property(property::gpus,
                       gpu_line(0, "used", 100, 2) + (has_idle_gpu ? gpu_line(1, "visible", 0, 0) : ""));
    for (const Rank rank : {0, 1}) {
      auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      for (Rank step = 0; step < 10; ++step) {
        const Time length = step % 2 == rank ? 500ms : 1s, begin = step * 1s;
        thread.code(begin + length / 2, length, waiting_for_gpu(0s).stack)
            .call("MPI_Barrier", begin + length, begin + 1s, {Collective{}});
      }
      thread.sample(10s, sample_of(10s)).finalize(10s, 10s);
    }
    std::map<std::optional<Reason>, double> seconds;
    for (const Loss& loss : losses_of(run_of(trace))) {
      for (const Explanation& one : loss.explanations) seconds[one.reason] += one.seconds;
    }
    EXPECT_NEAR(seconds[Reason::gpu_shared], has_idle_gpu ? 5 : 0, 1e-6);
    EXPECT_NEAR(seconds[std::nullopt], has_idle_gpu ? 0 : 2.5, 1e-6);
  }
}

TEST_F(Gpus, OnlyTheHostCodeThatNoKernelCoversIsIdleTime) {
  const auto idle_with = [&](int percent) {
    const auto losses = losses_of(
        run_with({{{waiting_for_gpu(2s), on_host(8s)}}}, {{property::gpus, gpu_line(0, "used", percent)}}));
    return losses.empty() ? 0 : losses[0].seconds;
  };
  EXPECT_NEAR(idle_with(20), 8, 1e-6);
  EXPECT_NEAR(idle_with(50), 5, 1e-6);
  EXPECT_EQ(idle_with(95), 0);
}

// Its driver is asked only from the first sample in the runtime on, here at 4 s.
TEST_F(Gpus, TheTimeBeforeTheFirstSightingIsIdleOnlyIfSightingsAreFrequent) {
  const auto busy_with = [&](Time between_sightings) {
    Trace trace = new_trace({0});
    trace.set_property(property::sampling, "perf");
    trace.set_property(property::gpus, "nvidia GPU-0 0 used 1 4000 3000 100,100 A100\n");
    auto& thread =
        trace.thread(0).sample_at_next_leave(sample_of(0s)).init(0s, 0s).code(1s, 9s, on_host(0s).stack);
    for (Time time = 4s; time < 10s; time += between_sightings)
      thread.code(time, 10ms, in_runtime("cuLaunchKernel"));
    thread.sample(10s, sample_of(10s)).finalize(10s, 10s);
    return run_of(trace).gpus.at(0).busy;
  };
  EXPECT_EQ(busy_with(100ms), 6100ms);
  EXPECT_EQ(busy_with(5s), 10s);
}

TEST_F(Gpus, WithoutTheirBusyTimeIdlenessIsOnlyAssumed) {
  const Explanation found = explanation_of(run_with({{{waiting_for_gpu(1s), on_host(9s)}}}));
  EXPECT_EQ(found.reason, Reason::gpu_idle);
  EXPECT_EQ(found.basis, Basis::assumed);
}

TEST_F(Gpus, ABlockingCopyIsACopyAsFarAsNoKernelRan) {
  const std::vector<RankPlan> plan{{{{9s, in_runtime("cuMemcpyDtoH_v2")}, on_host(1s)}}};
  const Explanation found = explanation_of(run_with(plan, {{property::gpus, gpu_line(0, "used", 30)}}));
  EXPECT_EQ(found.reason, Reason::gpu_copies);
  EXPECT_NEAR(found.seconds, 6, 1e-6);
  EXPECT_EQ(first_of(findings_with(plan, {{property::gpus, gpu_line(0, "used", 88)}})), "none");
}

TEST_F(Gpus, SharingIsAFaultOnlyBesideAGpuThatNobodyUses) {
  const auto findings_beside = [&](const std::string& other, std::size_t ranks = 2) {
    return findings_with(std::vector<RankPlan>(ranks, {{waiting_for_gpu(10s)}}),
                         {{property::gpus, gpu_line(0, "used", 100) + other}, {property::launcher, "srun"}});
  };
  const auto two = findings_beside(gpu_line(1, "visible", 0, 0));
  ASSERT_EQ(first_of(two), "compute/gpu_shared");
  EXPECT_NEAR(two[0].seconds, 5, 1e-6);
  EXPECT_THAT(two[0].fix.value_or(Fix()).launcher_args, ElementsAre("--gpu-bind=per_task:1"));
  const auto three = findings_beside(gpu_line(1, "given", 0, 0), 3);
  EXPECT_NEAR(three.at(0).seconds, 10.0 / 3, 1e-6);
  EXPECT_THAT(three[0].fix.value_or(Fix()).launcher_args, ElementsAre("--gpu-bind=single:2"));
  EXPECT_EQ(first_of(findings_beside("")), "none");
  EXPECT_EQ(first_of(findings_beside("nvidia GPU-1 1 visible 0 0 5000 0,0 T400\n")), "none");
  EXPECT_EQ(first_of(findings_beside(gpu_line(1, "visible", 0, 1))), "none");
  EXPECT_EQ(first_of(findings_beside(gpu_line(1, "visible", 60, 0))), "none");
}

TEST_F(Gpus, ALongerWaitIsNotCalledMoreWork) {
  const auto run = run_with({{{waiting_for_gpu(10s)}}, {{waiting_for_gpu(4s)}}});
  EXPECT_EQ(evidence_of<evidence::WorkOrHardware>(run).doubt, evidence::WorkOrHardware::Doubt::gpus);
  const auto base = run_with({{{waiting_for_gpu(10s)}}}),
             two = run_with({{{waiting_for_gpu(10s)}}, {{waiting_for_gpu(10s)}}});
  const Loss loss = extra_computing({.run = two, .base = base, .factor = 0.5, .is_scaling = true}, 5);
  EXPECT_EQ(std::get<evidence::UnknownComputing>(loss.explanations[0].evidence).doubt,
            evidence::UnknownComputing::Doubt::gpus);
}

TEST_F(Gpus, NoFixTakesRanksOffAHost) {
  for (const bool uses_gpus : {false, true}) {
    Trace trace = new_trace({0, 0, 0, 1});
    trace.set_property(property::launcher, "mpirun");
    trace.set_property(property::host_cores, "8");
    if (uses_gpus) trace.set_property(3, property::maps_gpu, "1");
    write_one_step(trace, {1s, 1s, 1s, 1s});
    const auto run = run_of(trace);
    EXPECT_NE(advice::fits_on_one_host(run), uses_gpus);
    EXPECT_NE(advice::cores_per_rank(*run.job, 2).fix.has_value(), uses_gpus);
    EXPECT_TRUE(advice::bind_to_cores(*run.job).fix);
  }
}

TEST_F(Gpus, ADamagedListIsLeftOut) {
  for (const char* text :
       {"nvidia", "nvidia GPU-0 0 used 1 0 0 5,5 A100\n", "amd a -1 used 1 4294967295 4294967295 999,x,,- b"})
    EXPECT_EQ(
        make_report(run_with({{{waiting_for_gpu(10s)}}}, {{property::gpus, text}})).run.ranks[0].gpu.busy,
        0s);
}

class DeviceTimelines : public TraceTest {
 protected:
  // Host code for 3 s and for 2 s, then 5 s in a blocking copy.
  static void write_rank(Trace& trace, Rank rank) {
    trace.thread(rank)
        .init(0s, 0s)
        .call("beside", 0s, 3s)
        .call("between", 3s, 5s)
        .enter("fetch", 5s)
        .call("cudaMemcpy", 5s, 10s)
        .leave("fetch", 10s)
        .finalize(10s, 10s);
  }
};

TEST_F(DeviceTimelines, ShowWhatRanBesideWhat) {
  for (const std::optional<std::uint32_t> device : {std::optional<std::uint32_t>(), {3}}) {
    Trace trace = new_trace({0}, synthetic::Origin::other_tool);
    write_rank(trace, 0);
    trace.stream(0, "CUDA[3:1]", device)
        .call("long", 0s, 2s)
        .call("COMPUTE IDLE", 2s, 5s)
        .call("long", 5s, 6s)
        .copy(6s, 10s);
    trace.stream(0, "CUDA[3:2]", device).call("short", 1s, 2400ms);
    const Report report = report_of(trace);
    ASSERT_EQ(report.run.gpus.size(), 1);
    EXPECT_EQ(report.run.gpus[0].busy, 3400ms);
    EXPECT_EQ(report.run.gpus[0].copying, 4s);
    EXPECT_EQ(report.run.kernels.at(0).name, "long");
    EXPECT_EQ(report.run.kernels[0].launches, 2);
    const Explanations found = losses_of(report.run).at(0).explanations;
    EXPECT_EQ(found.at(0).reason, Reason::gpu_copies);
    EXPECT_NEAR(found[0].seconds, 4, 1e-6);
    EXPECT_NEAR(found.at(1).seconds, 2.6, 1e-6);
    EXPECT_EQ(found[1].places.at(0).caller.caller, "between");
  }
}

TEST_F(DeviceTimelines, RanksThatNameOneDeviceShareItUnlessItCouldNotHaveDoneTheirWork) {
  for (const Time each : {4s, 9s}) {
    Trace trace = new_trace({0, 0}, synthetic::Origin::other_tool);
    for (const Rank rank : {0, 1}) {
      write_rank(trace, rank);
      trace.stream(rank, "CUDA[0:1]").call("kernel", rank * (10s - each), rank * (10s - each) + each);
    }
    const auto run = run_of(trace);
    EXPECT_EQ(run.gpus.size(), each == 4s ? 1 : 2);
    EXPECT_EQ(run.gpus[0].busy, each == 4s ? 8s : 9s);
  }
}

TEST_F(DeviceTimelines, OneWithoutKernelsSaysNothingOfIdleness) {
  Trace trace = new_trace({0}, synthetic::Origin::other_tool);
  write_rank(trace, 0);
  trace.stream(0, "CUDA[0:1]").copy(9s, 10s);
  const auto run = run_of(trace);
  EXPECT_EQ(run.gpus.at(0).busy, std::nullopt);
  EXPECT_EQ(losses_of(run).at(0).basis, Basis::assumed);
}

}  // namespace
}  // namespace mpiwhy::test
