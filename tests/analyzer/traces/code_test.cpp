// Traces with samples of the code.

#include "analyzer/compare/diff.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/model/cores.hpp"
#include "analyzer/wording/phrases.hpp"
#include "formats/secrets/words.hpp"
#include "tests/analyzer/traces/fixture.hpp"

namespace mpiwhy::test {
namespace {

namespace field = formats::archive;
using synthetic::CalledFrom;
using synthetic::Doing;
using synthetic::Stack;
using testing::Not;

CalledFrom in(const std::string& function, const std::string& library = "/bin/app") {
  return {.caller = function, .library = library};
}
CalledFrom in_libc(const std::string& function) { return in(function, "/lib/libc.so.6"); }
CalledFrom in_kernel(const std::string& system_call, const std::string& file) {
  return {system_call, file, 0, std::string(field::kernel_library)};
}
Stack in_region(const std::string& function) {
  return {in(function), in("GOMP_parallel", "/lib/libgomp.so.1")};
}
Stack spinning() { return {in("gomp_barrier_wait", "/lib/libgomp.so.1")}; }

auto function(const std::string& name, double seconds) {
  return testing::AllOf(testing::Field(&CodeShare::name, name),
                        testing::Field(&CodeShare::seconds, testing::DoubleNear(seconds, 1e-6)));
}

struct Stretch {
  Time length;
  Stack stack;
  Doing doing = Doing::running;
  std::uint64_t thread = 0;
};

// What a rank does before the job's one barrier.
struct RankPlan {
  std::vector<Stretch> stretches;
  std::map<field::SampleField, std::uint64_t> counts;  // added to what the stretches make

  Time time_in(const std::function<bool(const Stretch&)>& test) const {
    Time sum{};
    for (const Stretch& stretch : stretches) sum += test(stretch) ? stretch.length : Time{};
    return sum;
  }
  Time length() const {
    return time_in([](const Stretch& one) { return one.thread == 0; });
  }

  synthetic::Sample totals() const {
    const Time asleep = time_in([](const Stretch& one) {
      return one.doing == Doing::asleep || one.doing == Doing::asleep_on_file ||
             one.doing == Doing::awaiting_child;
    });
    synthetic::Sample sample = sample_of(length() - asleep, 0s, asleep > 0s ? 1 : 0, 0,
                                         time_in([](const Stretch& one) { return one.thread != 0; }));
    sample.values[field::system_ns] =
        time_in([](const Stretch& one) {
          return one.doing == Doing::system_call || one.doing == Doing::in_kernel;
        }).count();
    for (const auto& [name, count] : counts) sample.values[name] += count;
    return sample;
  }
};

using Properties = std::map<std::string_view, std::string>;

class Code : public TraceTest {
 protected:
  // On one host with a core for each rank, unless the properties say otherwise.
  mpiwhy::Run run_with(const std::vector<RankPlan>& ranks, const Properties& properties = {},
                       const std::vector<std::string>& cpus = {}) {
    Trace trace = new_trace(std::vector<std::uint32_t>(ranks.size()));
    trace.set_property(formats::archive::property::screened, "1");
    trace.set_property(property::sampling, "perf");
    trace.set_property(property::program, "/bin/app");
    trace.set_property(property::host_cpus, "8");
    trace.set_property(property::host_cores, "4");
    for (const auto& [name, value] : properties) trace.set_property(name, value);
    const Time last = std::ranges::max(ranks, {}, &RankPlan::length).length();
    for (Rank rank = 0; rank < ranks.size(); ++rank) {
      trace.set_property(rank, property::cpus, cpus.empty() ? std::to_string(rank) : cpus[rank]);
      const Time length = ranks[rank].length();
      auto& thread = trace.thread(rank).sample_at_next_leave(sample_of(0s)).init(0s, 0s);
      for (const auto& [weight, stack, doing, number] : ranks[rank].stretches)
        thread.code(length / 2, weight, stack, doing, number);
      thread.sample(length, ranks[rank].totals())
          .call("MPI_Barrier", length, last, {Collective{}})
          .finalize(last, last);
    }
    return run_of(trace);
  }
  std::vector<Finding> findings_with(const std::vector<RankPlan>& ranks, const Properties& properties = {},
                                     const std::vector<std::string>& cpus = {}) {
    return make_report(run_with(ranks, properties, cpus)).findings;
  }
};

TEST_F(Code, TimeGoesToWhatTheUserCanActOn) {
  const std::string blas = "/lib/libopenblas.so.0";
  const mpiwhy::Run run = run_with({{{{4s, {in_libc("memcpy"), in("pack(double*)"), in("main")}},
                                      {3s, {in("inner", blas), in("dgetrf_", blas), in("main")}},
                                      {2s, {in_libc("_int_malloc"), in_libc("malloc"), in("grow")}},
                                      {1s, {in("zgemm_kernel_n", blas)}}}}});
  EXPECT_THAT(code_of(run), testing::ElementsAre(function("pack", 4), function("dgetrf_", 3),
                                                 function("malloc", 2), function("zgemm_", 1)));
  EXPECT_EQ(code_by_kind(run),
            (std::map<CodeKind, double>{
                {CodeKind::application, 4}, {CodeKind::blas, 4}, {CodeKind::allocator, 2}}));
}

TEST(Names, LoseTheirParametersAndNothingElse) {
  EXPECT_EQ(without_parameters("(anonymous namespace)::solve(int, char const*) const"), "solve");
  EXPECT_EQ(without_parameters("void Pair::eval<1, void (*)(int)>(int)"), "Pair::eval<1, void (*)(int)>");
  EXPECT_EQ(without_parameters("Grid::operator()(int)"), "Grid::operator()");
  EXPECT_EQ(without_parameters("step::{lambda(int)#1}::operator()(int) const"), "step::{lambda}");
  EXPECT_EQ(without_parameters("system call 17"), "system call 17");
}

TEST_F(Code, ImbalanceNamesTheUnevenFunctionAndNotTheLargest) {
  const auto findings =
      findings_with({{{{5s, {in("forces")}}}}, {{{5s, {in("forces")}}, {4s, {in("chemistry")}}}}});
  EXPECT_EQ(first_of(findings), "imbalance/work");
  EXPECT_THAT(findings[0].code, testing::ElementsAre(function("chemistry", 2)));
}

TEST_F(Code, ImbalanceAsksForARepeatOnlyIfASlowerCoreCouldExplainIt) {
  const auto advice = [&](Time forces, Time chemistry) {
    return findings_with({{{{8s, {in("forces")}}, {2s, {in("chemistry")}}}},
                          {{{forces, {in("forces")}}, {chemistry, {in("chemistry")}}}}})
        .at(0)
        .advice;
  };
  EXPECT_THAT(advice(12s, 3s), HasSubstr("run it again"));
  EXPECT_THAT(advice(8s, 7s), Not(HasSubstr("run it again")));
  EXPECT_THAT(advice(24s, 6s), Not(HasSubstr("run it again")));
}

TEST_F(Code, PageFaultsAreAReasonUnderEveryWayOfSampling) {
  const RankPlan seen{{{6s, {in("solve")}}, {4s, {in("fill")}, Doing::in_kernel}},
                      {{field::page_faults, 1'000'000}}};
  const RankPlan unseen{{{10s, {in("solve")}}},
                        {{field::page_faults, 1'000'000}, {field::system_ns, 4'000'000'000}}};
  for (const std::string way : {"perf", "perf_user", "timer"}) {
    const auto findings = findings_with({way == "perf" ? seen : unseen}, {{property::sampling, way}});
    EXPECT_EQ(first_of(findings), "compute/page_faults") << way;
    EXPECT_NEAR(findings.at(0).seconds, 4, 1e-3);
  }
}

TEST_F(Code, KernelTimeThatNoCountExplainsIsNotCalledPageFaults) {
  const RankPlan rank{{{6s, {in("solve")}}, {4s, {in("solve")}, Doing::in_kernel}},
                      {{field::page_faults, 10}}};
  EXPECT_EQ(first_of(findings_with({rank})), "none");
}

TEST_F(Code, FaultsOnOneRankAreImbalanceUnlessTheyComeWithItsWork) {
  const auto rank = [](Time work, Time faults) {
    return RankPlan{{{work, {in("solve")}}, {faults, {in("fill")}, Doing::in_kernel}},
                    {{field::page_faults, faults / 2us}}};
  };
  EXPECT_EQ(first_of(findings_with({rank(4s, 0s), rank(4s, 4s)})), "imbalance/page_faults");
  EXPECT_EQ(first_of(findings_with({rank(4s, 1s), rank(12s, 3s)})), "imbalance/work");
}

TEST_F(Code, ManySystemCallsAreToldFromCopyingData) {
  const auto writing = [&](std::uint64_t bytes) {
    return findings_with(
        {{{{6s, {in("solve")}}, {4s, {in_libc("write"), in("save")}, Doing::system_call}},
          {{field::io_bytes, bytes}, {field::written_bytes, bytes}, {field::io_calls, 100'000}}}});
  };
  EXPECT_EQ(first_of(writing(1'000'000)), "compute/system_calls");
  const auto large = writing(8'000'000'000);
  EXPECT_EQ(first_of(large), "compute/file_io");
  EXPECT_THAT(large.at(0).code, testing::ElementsAre(function("save", 4)));
}

TEST_F(Code, TextThatGoesToNoFileIsNoFileIo) {
  const auto printing = [&](std::uint64_t bytes) {
    return findings_with(
        {{{{6s, {in("solve")}}, {4s, {in_libc("snprintf"), in("dump")}}}, {{field::io_bytes, bytes}}}});
  };
  EXPECT_EQ(first_of(printing(100'000'000)), "compute/file_io");
  EXPECT_EQ(first_of(printing(0)), "none");
}

TEST_F(Code, ASleepHasItsSystemCallItsFileAndItsCaller) {
  const auto findings = findings_with(
      {{{{1s, {in("solve")}},
         {3s, {in_kernel("openat", "/nfs/mesh"), in_libc("open"), in("load")}, Doing::asleep_on_file}}}});
  EXPECT_EQ(first_of(findings), "blocked/file_io");
  EXPECT_THAT(findings.at(0).evidence, HasSubstr("openat on /nfs/mesh, called from load"));
}

TEST_F(Code, AChildThatComputesIsNoSleep) {
  const RankPlan parent{
      {{1s, {in("solve")}}, {4s, {in_kernel("wait4", "mesher"), in("main")}, Doing::awaiting_child}},
      {{field::children_cpu_ns, 3'000'000'000}}};
  const Report report = make_report(run_with({parent}));
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::blocked), 1);
  EXPECT_THAT(report.code.at(0), function("mesher", 3));
}

TEST_F(Code, CoresAreIdleOnlyIfTheJobWasGivenThem) {
  const RankPlan alone{{{8s, {in("solve")}}}};
  const mpiwhy::Run bound = run_with({alone}, {}, {"0-3"});
  const auto findings = make_report(bound).findings;
  EXPECT_EQ(first_of(findings), "compute/idle_cores");
  EXPECT_DOUBLE_EQ(findings.at(0).seconds, 6);
  EXPECT_EQ(bound.job->cpus_given, 4);
  EXPECT_EQ(cpus_busy(bound), 1);
  EXPECT_EQ(first_of(findings_with({alone}, {}, {"0-7"})), "none");
  EXPECT_EQ(first_of(findings_with({alone}, {{property::hyper_threads, "0,4;1,5"}}, {"0,4"})), "none");
}

TEST_F(Code, ASerialSectionIsPricedWhetherTheTeamSpinsOrSleeps) {
  RankPlan rank{
      {{2s, in_region("stencil")}, {6s, {in("assemble")}}, {2s, in_region("stencil"), Doing::running, 1}}};
  for (const Time spin : {0s, 6s}) {
    rank.stretches.push_back({spin, spinning(), Doing::running, 1});
    const mpiwhy::Run run = run_with({rank}, {}, {"0-1"});
    const auto findings = make_report(run).findings;
    EXPECT_EQ(first_of(findings), "compute/serial_section");
    EXPECT_DOUBLE_EQ(findings.at(0).seconds, 3);
    EXPECT_THAT(findings.at(0).code, testing::ElementsAre(function("assemble", 6)));
    EXPECT_EQ(cpus_busy(run), 1.25);
  }
}

TEST_F(Code, HyperThreadsAreBlamedOnlyWhileCoresAreFree) {
  const Properties topology = {{property::hyper_threads, "0,4;1,5;2,6;3,7"}};
  const RankPlan quick{{{6s, {in("solve")}}}}, slow{{{9s, {in("solve")}}}};
  EXPECT_EQ(first_of(findings_with({slow, slow, quick, quick}, topology, {"0", "4", "1", "2"})),
            "imbalance/hyper_threads");
  EXPECT_EQ(first_of(findings_with({slow, slow}, topology, {"0", "4"})), "compute/hyper_threads");
  EXPECT_EQ(first_of(findings_with(std::vector(8, slow), topology)), "none");
}

TEST_F(Code, ScalingCountsCoresWhetherRanksOrThreadsUseThem) {
  const RankPlan half{{{4s, in_region("solve")}}};
  const RankPlan threaded{{{4s, in_region("solve")}, {4s, in_region("solve"), Doing::running, 1}}};
  const auto scaling = compare::scaling_of(
      {run_with({{{{8s, in_region("solve")}}}}), run_with({half, half}), run_with({threaded}, {}, {"0-1"})},
      {});
  EXPECT_EQ(scaling.runs[2].layout, "1x1x2");
  for (const std::size_t run : {1, 2}) {
    EXPECT_DOUBLE_EQ(scaling.runs[run].efficiency, 1);
    EXPECT_EQ(first_of(scaling.runs[run].findings), "none");
  }
}

TEST_F(Code, ScalingNamesTheFunctionThatDoesNotShrink) {
  const RankPlan half{{{4s, {in("forces")}}, {2s, {in("set_up")}}}};
  const auto scaling = compare::scaling_of(
      {run_with({{{{8s, {in("forces")}}, {2s, {in("set_up")}}}}}), run_with({half, half})}, {});
  EXPECT_EQ(first_of(scaling.runs[1].findings), "compute/slower_code");
  EXPECT_THAT(scaling.runs[1].findings.at(0).code, testing::ElementsAre(function("set_up", 1)));
}

TEST_F(Code, DiffNamesTheFunctionAndTheLibraryThatChanged) {
  const auto run_on = [&](const std::string& id, const std::string& blas, Time length) {
    return run_with({{{{5s, {in("solve")}}, {length, {in("zgemm_", blas), in("solve")}}}}},
                    {{property::libraries, "01 /bin/app\n" + id + ' ' + blas + '\n'}});
  };
  const auto diff =
      compare::diff_of({run_on("aa", "/fast/libblas.so.3", 1s)}, {run_on("bb", "/slow/libblas.so.3", 4s)});
  EXPECT_EQ(first_of(diff.findings), "compute/slower_code");
  EXPECT_THAT(diff.findings.at(0).code, testing::ElementsAre(function("zgemm_", 3)));
  EXPECT_THAT(diff.findings.at(0).advice, HasSubstr("/slow/libblas.so.3"));
  EXPECT_THAT(diff.differences,
              testing::ElementsAre(testing::FieldsAre("loaded_library", "libblas.so.3", "/fast/libblas.so.3",
                                                      "/slow/libblas.so.3")));
}

TEST_F(Code, DiffLeavesOutAnIdleLibraryThatCameWithAPartOfMpi) {
  const auto run_on = [&](const std::string& more) {
    return run_with({{{{5s, {in("solve")}}}}}, {{property::libraries, "01 /bin/app\n" + more}});
  };
  const auto differences_with = [&](const std::string& more) {
    return compare::diff_of({run_on("")}, {run_on(more)}).differences.size();
  };
  EXPECT_EQ(differences_with("02 /lib/libuuid.so.1\n"), 1);
  EXPECT_EQ(differences_with("02 /lib/libuuid.so.1\n03 /lib/mca_mtl_psm.so\n"), 0);
}

TEST_F(Code, AllFunctionsSlowingAlikeOnOtherCpusIsNotSlowerCode) {
  const auto run_on = [&](const std::string& model, Time length) {
    return run_with({{{{length, {in("forces")}}, {length, {in("lists")}}}}}, {{property::cpu_model, model}});
  };
  EXPECT_THAT(first_of(compare::diff_of({run_on("new", 2s)}, {run_on("old", 3s)}).findings),
              Not(HasSubstr("slower_code")));
}

TEST_F(Code, TheLaunchersTimeDecidesWhichRunIsSlower) {
  const auto launched = [&](Time launch, Time length) {
    return run_with({{{{length, {in("solve")}}}}}, {{property::launch_ns, std::to_string(launch.count())}});
  };
  const auto diff = compare::diff_of({launched(100ms, 2100ms)}, {launched(1600ms, 2s)});
  EXPECT_DOUBLE_EQ(diff.delta, 1.4);
  EXPECT_EQ(first_of(diff.findings), "startup/launcher");
  EXPECT_DOUBLE_EQ(diff.findings.at(0).seconds, 1.5);
  EXPECT_EQ(first_of(make_report(diff.a).findings), "none");
  EXPECT_EQ(first_of(make_report(diff.b).findings), "startup/launcher");
}

TEST_F(Code, MpiInitSaysWhetherItWaitedAndWhere) {
  Trace trace = new_trace({0});
  trace.set_property(property::sampling, "perf");
  const std::string hwloc = "/lib/libhwloc.so.15";
  trace.thread(0)
      .enter("MPI_Init", 0s)
      .code(1s, 2s,
            {in_kernel("poll", ""), in("probe", hwloc), in("hwloc_topology_load", hwloc),
             in("PMPI_Init", "/lib/libmpi.so.40")},
            Doing::asleep)
      .sample(2s, sample_of(0s, 0s, 1))
      .leave("MPI_Init", 2s)
      .sample(3s, sample_of(1s, 0s, 1))
      .finalize(3s, 3s);
  EXPECT_THAT(report_of(trace).findings.at(0).evidence,
              HasSubstr("waited in libhwloc.so.15, under hwloc_topology_load. It slept in poll"));
}

TEST_F(Code, AWrappersCallersTellItsSitesApart) {
  Trace trace = new_trace({0});
  trace.set_property(property::sampling, "perf");
  const auto through = [](const std::string& caller) {
    return Stack{{"reduce_base", "mp_base.f90", 5},
                 {"mp_sum", "mp.f90", 9},
                 {caller, "pw.f90", 30},
                 {"main", "pw.f90", 1}};
  };
  trace.thread(0)
      .init(0s, 0s)
      .call("MPI_Allreduce", 0s, 3s, {through("calbec")})
      .call("MPI_Allreduce", 3s, 4s, {through("mix_rho")})
      .finalize(4s, 4s);
  const mpiwhy::Run run = run_of(trace);
  EXPECT_EQ(phrases::place(run, run.sites.at(0).site), "calbec (pw.f90:30) through reduce_base");
  EXPECT_EQ(phrases::place(run, run.sites.at(1).site), "mix_rho (pw.f90:30) through reduce_base");
}

}  // namespace
}  // namespace mpiwhy::test
