#include <fmt/format.h>

#include "analyzer/rules/cause_places.hpp"
#include "analyzer/wording/places.hpp"
#include "tests/analyzer/fixture/sampled_code.hpp"

namespace mpiwhy::test {
namespace {

using testing::ElementsAre;
using Places = Code;

std::vector<std::string> described(const PlaceShares& places) {
  std::vector<std::string> lines;
  for (const PlaceShare& place : places)
    lines.push_back(fmt::format("{:.2f} {}", place.seconds, wording::described(place)));
  return lines;
}

TEST_F(Places, TheRunsLengthGoesToTheRankThatWasWaitedFor) {
  const RankPlan slow{{{3s, {at("solve", 7), at("main", 2)}}, {1s, {at("solve", 9), at("main", 2)}}}};
  const RankPlan quick{{{1s, {at("report", 20), at("main", 3)}}}};
  const PlaceShares places = places_of(run_with({quick, slow}));
  EXPECT_THAT(described(places), ElementsAre("4.00 solve (app.c:7); from main (app.c:2)"));
  EXPECT_THAT(places[0].ranks, ElementsAre(1));
}

TEST_F(Places, ALineThatCallsALibraryIsAPlaceOfItsOwn) {
  const Stack growing{in_libc("memcpy"), in("libpetsc.so+0x96ef20", "/lib/libpetsc.so"),
                      in("MatSetValues", "/lib/libpetsc.so"), at("assemble", 41)};
  EXPECT_THAT(
      described(places_of(run_with({{{{3s, growing}, {1s, {at("assemble", 40)}}}}}))),
      ElementsAre("3.00 assemble (app.c:41) in MatSetValues: allocating memory", "1.00 assemble (app.c:40)"));
}

TEST_F(Places, TheMostTellingActivityOfAStackCounts) {
  const Stack stack{in_libc("memcpy"), in("deflate", "/lib/libz.so.1"), in("H5Dwrite", "/lib/libhdf5.so"),
                    at("save", 5)};
  EXPECT_THAT(described(places_of(run_with({{{{2s, stack}}}}))),
              ElementsAre("2.00 save (app.c:5) in H5Dwrite: compressing (deflate)"));
}

TEST_F(Places, AWaitForACpuInACallIsNotWhatItsFewSamplesShow) {
  Trace trace = new_trace({0, 0});
  trace.set_property(property::sampling, "perf");
  for (Rank rank = 0; rank < 2; ++rank) {
    const std::vector<synthetic::Record> records{at("halo", 12), Send{1 - rank, 1000},
                                                 Receive{1 - rank, 1000}};
    trace.thread(rank)
        .sample_at_next_leave(sample_of(0s))
        .init(0s, 0s)
        .enter("MPI_Sendrecv", 0s, records)
        .code(500ms, 100ms, {in_libc("memcpy"), in("opal_progress", "/lib/libopen-pal.so"), at("halo", 12)})
        .sample(4s, sample_of(100ms, 3900ms))
        .leave("MPI_Sendrecv", 4s, records)
        .finalize(4s, 4s);
  }
  const PlaceShare place = places_of(run_of(trace)).at(0);
  EXPECT_NEAR(place.seconds, 4, 1e-6);
  const auto copying = std::ranges::find(place.activities, Activity::copying, &ActivityShare::activity);
  ASSERT_NE(copying, place.activities.end());
  EXPECT_NEAR(copying->seconds, 0.1, 1e-6);
}

TEST_F(Places, AWrappersCallersAreThePlaces) {
  const auto through_wrapper = [](const std::string& caller) {
    return Stack{in("dgemm_", "/lib/libblas.so.3"), at("multiply", 3), at(caller, 8)};
  };
  const PlaceShares places =
      places_of(run_with({{{{3s, through_wrapper("fock")}, {1s, through_wrapper("overlap")}}}}));
  ASSERT_EQ(places.size(), 2);
  EXPECT_EQ(wording::name_of(places[0]), "fock (app.c:8) through multiply (app.c:3) in dgemm_");
  EXPECT_NEAR(places[1].seconds, 1, 1e-6);
}

TEST_F(Places, AStackThatWasCutShortGetsTheCallerOfItsLike) {
  const CalledFrom kernel = in("dgemm_kernel", "/lib/libopenblas.so.0");
  const Stack whole{in("dgemm_", "/lib/libopenblas.so.0"), at("fock", 8)};
  const PlaceShares places = places_of(run_with({{{{3s, {kernel}}, {1s, whole}, {1s, {at("other", 1)}}}}}));
  EXPECT_EQ(wording::name_of(places[0]), "fock (app.c:8) in dgemm_");
  EXPECT_NEAR(places[0].seconds, 4, 1e-6);
}

TEST_F(Places, ButNotTheCallOfAStackThatDoesOtherWork) {
  const Stack cut{in_libc("pwrite"), in("px_pgout", "/lib/libnetcdf.so")},
      whole{in("nc_create", "/lib/libnetcdf.so"), at("save", 8)};
  const PlaceShare place = places_of(run_with({{{{3s, cut}, {1s, whole}}}}))[0];
  EXPECT_EQ(place.caller.caller + ' ' + place.entry, "save px_pgout");
  EXPECT_EQ(place.activities.at(0).activity, Activity::moving_file_data);
}

TEST_F(Places, NamesAreThoseThatTheAuthorWrote) {
  for (const char* symbol :
       {"__physics_MOD_diffuse", "physics_mp_diffuse_", "_QMphysicsPdiffuse", "diffuse$physics_"}) {
    const mpiwhy::Run run = run_with({{{{1s, {in("app+0x4f0"), in(symbol)}}}}});
    EXPECT_EQ(places_of(run)[0].caller.caller, "diffuse");
    EXPECT_EQ(code_of(run)[0].name, "diffuse");
  }
}

TEST_F(Places, AStrippedProgramIsToldOnceHowToGetItsNames) {
  const Report report = make_report(run_with({{{{2s, {in("app+0x4f0")}}, {1s, {in("app+0x900")}}}}}));
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("app is stripped")));
}

TEST_F(Places, AnInstalledPackageIsALibraryOfTheScript) {
  const CalledFrom inner{"parse", "/env/site-packages/mesher/io.py", 9, "[Python]"};
  const CalledFrom script{"load", "/home/job.py", 4, "[Python]"};
  const PlaceShares places =
      places_of(run_with({{{{2s, {in("_PyEval_EvalFrameDefault", "/bin/python3"), inner, script}}}}}));
  EXPECT_EQ(wording::name_of(places[0]), "load (job.py:4) in mesher's parse");
  EXPECT_EQ(places[0].library, "mesher");
}

TEST_F(Places, CallsArePlacesButWaitingIsNot) {
  Trace trace = new_trace({0, 0});
  trace.thread(0).init(0s, 2s).call("MPI_Send", 5s, 5s, {Send{1, 8}, at("produce", 10)}).finalize(5s, 5s);
  trace.thread(1).init(0s, 2s).call("MPI_Recv", 2s, 6s, {Receive{0, 8}, at("consume", 20)}).finalize(6s, 6s);
  EXPECT_THAT(described(places_of(run_of(trace))),
              ElementsAre("3.00 the code before MPI_Send in produce (app.c:10)", "2.00 MPI_Init",
                          "1.00 consume (app.c:20) in MPI_Recv"));
}

TEST_F(Places, AnotherToolsRegionsArePlacesAndFunctions) {
  Trace trace = new_trace({0, 0, 0}, synthetic::Origin::other_tool);
  for (Rank rank = 0; rank < 3; ++rank) {
    auto& thread = trace.thread(rank).init(0s, 0s).enter("step", 0s);
    if (rank == 0) thread.enter("write_output", 1s).leave("write_output", 10s);
    thread.call("MPI_Barrier", rank == 0 ? 10s : 1s, 10s, {Collective{}})
        .leave("step", 10s)
        .finalize(10s, 10s);
  }
  const Report report = report_of(trace);
  EXPECT_THAT(described(report.places), ElementsAre("9.00 write_output", "1.00 step"));
  EXPECT_THAT(report.code, ElementsAre(function("write_output", 3), function("step", 1)));
  EXPECT_EQ(first_of(report.findings), "imbalance/serial_stage");
  EXPECT_THAT(described(report.findings[0].places), ElementsAre("6.00 write_output"));

  const mpiwhy::Run part = measure_trace(last_folder(), {.selection = {Interval{0s, 4s}}});
  EXPECT_THAT(described(places_of(part)), ElementsAre("3.00 write_output", "1.00 step"));
}

TEST_F(Places, ThoseThatGrewAreFoundThoughTheirLinesMoved) {
  const mpiwhy::Run before = run_with({{{{2s, {at("solve", 7)}}, {1s, {at("output", 30)}}}}});
  const mpiwhy::Run after = run_with({{{{2s, {at("solve", 9)}}, {4s, {at("output", 32)}}}}});
  EXPECT_THAT(described(grown_places(places_of(after), places_of(before), 1)),
              ElementsAre("3.00 output (app.c:32)"));
}

}  // namespace
}  // namespace mpiwhy::test
