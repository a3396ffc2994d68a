#include "analyzer/compare/diff.hpp"
#include "analyzer/rules/arguments.hpp"
#include "formats/secrets/words.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

class Masked : public TraceTest {
 protected:
  mpiwhy::Run run_with(std::string_view arguments, bool is_screened, std::string_view login = "1") {
    Trace trace = new_trace({0});
    trace.set_property(property::program, "/app");
    trace.set_property(property::arguments, arguments);
    trace.set_property(std::string(property::setting_prefix) + "FI_LOGIN", login);
    if (is_screened) trace.set_property(formats::archive::property::screened, "1");
    write_one_step(trace, {1s});
    return run_of(trace);
  }
  mpiwhy::Run older(std::string_view arguments) { return run_with(arguments, false); }
  mpiwhy::Run newer(std::string_view arguments) { return run_with(arguments, true); }

  static Sameness of(const mpiwhy::Run& a, const mpiwhy::Run& b) {
    return sameness_of(a.job->arguments, b.job->arguments);
  }
};

TEST_F(Masked, ArgumentsAreTheSameOrDifferOnlyWhereThatShows) {
  EXPECT_EQ(of(newer("-n 5"), newer("-n 5")), Sameness::same);
  EXPECT_EQ(of(newer("*** -n 5"), newer("*** -n 5")), Sameness::unknown);
  EXPECT_EQ(of(newer("*** -n 5"), newer("*** -n 6")), Sameness::different);
  EXPECT_EQ(of(newer("***"), newer("*** -v")), Sameness::different);
  // The first run made the file.
  EXPECT_EQ(of(newer("-o ***"), newer("-o my\\ results")), Sameness::unknown);
  EXPECT_EQ(of(older("-o my results"), newer("-o ***")), Sameness::unknown);
  EXPECT_EQ(of(older("-i a.dat"), newer("-i a.dat")), Sameness::same);
  EXPECT_EQ(of(older("-i a.dat"), newer("-i b.dat")), Sameness::different);
}

TEST_F(Masked, OlderTracesAreComparedInFullButNotShown) {
  const auto diff = compare::diff_of({older("-phunter2")}, {older("-phunter3")});
  EXPECT_THAT(diff.warnings, testing::Contains(testing::EndsWith("they have different arguments.")));
  EXPECT_EQ(diff.a.job->arguments.shown, "-p***");
}

TEST_F(Masked, AnOlderTraceKeepsAChildsNameOnlyIfItIsACommonProgram) {
  Trace trace = new_trace({0});
  auto& thread = trace.thread(0).init(0s, 0s);
  for (const char* child : {"hunter2", "gzip"})
    thread.code(1s, 1s, {{"wait4", child, 0, std::string(formats::archive::kernel_library)}},
                synthetic::Doing::awaiting_child);
  thread.finalize(2s, 2s);
  const std::vector<Place> places = run_of(trace).job->paths.places;
  EXPECT_EQ(std::ranges::count(places, "hunter2", &Place::file), 0);
  EXPECT_EQ(std::ranges::count(places, "gzip", &Place::file), 1);
}

TEST_F(Masked, AMaskedSettingIsNoDifference) {
  const auto diff = compare::diff_of({run_with("", false, "hunter2")}, {run_with("", true, "7")});
  EXPECT_EQ(diff.a.job->settings.at("FI_LOGIN"), "***");
  EXPECT_TRUE(diff.differences.empty());
  EXPECT_TRUE(may_differ_unseen(*diff.a.job, *diff.b.job));
}

}  // namespace
}  // namespace mpiwhy::test
