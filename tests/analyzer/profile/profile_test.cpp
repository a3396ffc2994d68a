#include "analyzer/wording/phrases.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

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

TEST_F(Code, AChildThatComputesIsNoSleep) {
  const RankPlan parent{
      {{1s, {in("solve")}}, {4s, {in_kernel("wait4", "mesher"), in("main")}, Doing::awaiting_child}},
      {{field::children_cpu_ns, 3'000'000'000}}};
  const Report report = make_report(run_with({parent}));
  EXPECT_DOUBLE_EQ(cause_of(report.run, Cause::blocked), 1);
  EXPECT_THAT(report.code.at(0), function("mesher", 3));
}

TEST_F(Code, AWrappersCallersTellItsSitesApart) {
  Trace trace = new_trace({0});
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
