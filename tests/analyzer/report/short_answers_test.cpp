#include "analyzer/model/explanation.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/report/first_screen.hpp"
#include "analyzer/views/render.hpp"
#include "analyzer/wording/findings.hpp"
#include "tests/analyzer/fixture/fixture.hpp"

namespace mpiwhy::test {
namespace {

using testing::Not, testing::StartsWith;

std::string long_name(std::string_view start, std::string_view filler) {
  std::string name(start);
  while (name.size() < 300) name += filler;
  return name;
}

std::vector<std::uint32_t> every_third(std::uint32_t end) {
  std::vector<std::uint32_t> values;
  for (std::uint32_t value = 1; value < end; value += 3) values.push_back(value);
  return values;
}

// Every list is long, and so is every name.
template <typename Seen>
Seen at_its_longest() {
  Seen seen{};
  if constexpr (requires { seen.calls; }) seen.calls = seen.bytes = 123'456'789'012;
  if constexpr (requires { seen.threads; }) seen.threads = 128;
  if constexpr (requires { seen.rate; }) seen.rate = 1e9;
  if constexpr (requires { seen.hosts; }) seen.hosts = every_third(64);
  if constexpr (requires { seen.confined; }) seen.confined = seen.cpus = every_third(1024);
  if constexpr (requires { seen.ranks; }) seen.ranks = every_third(1024);
  if constexpr (requires { seen.file; }) seen.file = long_name("/opt", "/a folder");
  if constexpr (requires { seen.processes; }) seen.processes = {5, {long_name("a", " process"), 1s}};
  if constexpr (requires { seen.ranks_per_host; }) seen.ranks_per_host = 2;
  if constexpr (requires { seen.usable; }) seen.usable = seen.gpu.ranks = every_third(64);
  return seen;
}

template <typename... Seen>
std::vector<evidence::Any> every_kind_of(const std::variant<Seen...>&) {
  return {at_its_longest<Seen>()...};
}

std::size_t height_of(const views::Document& document) {
  return lines::height_of(views::to_text(document, {}), lines::usual_width);
}

class ShortAnswers : public TraceTest {
 protected:
  // Those ranks take twice as long as the others.
  mpiwhy::Run run_with(Rank ranks, Rank per_host, const std::function<bool(Rank)>& is_slow) {
    std::vector<std::uint32_t> hosts;
    std::vector<Time> lengths;
    for (Rank rank = 0; rank < ranks; ++rank) {
      hosts.push_back(rank / per_host);
      lengths.emplace_back(is_slow(rank) ? 2s : 1s);
    }
    Trace trace = new_trace(hosts);
    write_one_step(trace, lengths);
    return run_of(trace);
  }

  mpiwhy::Run run_with_long_names() {
    mpiwhy::Run run = run_with(1024, 16, [](Rank rank) { return rank / 16 == 5; });
    Job job = *run.job;
    job.launcher = LauncherKind::srun;
    job.program = long_name("app", "_version");
    for (Host& host : job.hosts) host.name = long_name(host.name, ".department");
    run.job = std::make_shared<const Job>(std::move(job));
    run.name = long_name("traces", "/a folder");
    return run;
  }

  static PlaceShare long_place() {
    PlaceShare place{{.entry = long_name("Eigen", "::internal")}, 0.5};
    place.caller.caller = long_name("solve", "::in a class");
    place.through.caller = long_name("wrap", "::größer\a");
    place.caller.file = place.through.file = long_name("solver", "_part");
    place.caller.line = place.through.line = 12345;
    return place;
  }

  static Loss mixture_led_by(const evidence::Any& seen, Cause cause, bool has_remedy) {
    const Explanation one{.reason = Reason::no_progress,
                          .seconds = 0.4,
                          .ranks = every_third(1024),
                          .evidence = seen,
                          .code = {3, {long_name("gemm", "_kernel"), long_name("lib", "blas"), {}, 0.1}},
                          .places = {long_place()}};
    Loss loss{cause, 1.2, Basis::measured, {one, one, one}, Interval{100ms, 900ms}};
    if (has_remedy)
      loss.explanations[0].offer(Remedy{.fix = Fix{.launcher_args = {"--export", long_name("A=", "/path")}}});
    loss.explanations[1].evidence = evidence::Latency{};
    loss.explanations[2].evidence = evidence::Noise{};
    return loss;
  }
};

TEST_F(ShortAnswers, EveryKindOfFindingHasSixLinesWithItsPlaceAndAdvice) {
  // An empty title, and the line before a section.
  constexpr std::size_t around = 2;
  const mpiwhy::Run run = run_with_long_names();
  for (const evidence::Any& seen : every_kind_of(evidence::Any())) {
    for (const bool has_remedy : {false, true}) {
      const Finding finding = finding_of(run, mixture_led_by(seen, Cause::network, has_remedy));
      const views::Document document{"", "", {{"", {views::Findings{{finding}, 2}}}}};
      // The last two point to `--all`.
      EXPECT_LE(height_of(document) - around - 2, 6) << views::to_text(document, {});
      EXPECT_THAT(finding.evidence, testing::ContainsRegex("Where: solve.*:12345"));
      EXPECT_THAT(finding.advice, testing::EndsWith("."));
    }
  }
}

TEST_F(ShortAnswers, WhatTheSixLinesLeaveOutIsInTheDetailsAndForScripts) {
  const Finding finding =
      finding_of(run_with_long_names(), mixture_led_by(evidence::TcpWithinHost{}, Cause::network, true));
  EXPECT_EQ(finding.heading, "Ranks on one host talk over TCP, among other reasons");
  for (const std::string& evidence : {long_place().entry, std::string("at random")}) {
    EXPECT_THAT(finding.evidence, Not(HasSubstr(evidence)));
    EXPECT_THAT(finding.details, HasSubstr(evidence));
    EXPECT_THAT(finding.whole_evidence(), HasSubstr(evidence));
  }
  for (const std::string& advice : {long_name("A=", "/path"), std::string("left free for the system")}) {
    EXPECT_THAT(finding.advice, Not(HasSubstr(advice)));
    EXPECT_THAT(finding.details, HasSubstr(advice));
    EXPECT_THAT(finding.whole_advice(), HasSubstr(advice));
  }
}

TEST_F(ShortAnswers, AScreenCountsWhatItHasNoRoomFor) {
  Report report = make_report(run_with_long_names());
  report.places = {5, long_place()};
  report.warnings = {30, long_name("A", " warning")};
  report.findings = {9, finding_of(report.run, mixture_led_by(evidence::Pipeline{}, Cause::network, false))};
  const views::Screen screen = first_screen(report, 100, 45);
  // With its opening, a warning has four lines.
  EXPECT_LE(height_of(screen.document) + 4 * screen.warnings.size(), 45);
  ASSERT_FALSE(screen.warnings.empty());
  const std::string text = views::to_text(screen.document, {.width = 1000});
  EXPECT_THAT(text, testing::ContainsRegex(
                        "largest loss.*Where in the code.*Findings.*MPI_Init.*Communication/computation"));
  const std::size_t shown = std::get<views::Findings>(screen.document.sections[1].blocks[0]).findings.size();
  EXPECT_THAT(text, HasSubstr(fmt::format("`--all` adds {} findings, {} warnings", 9 - shown,
                                          30 - screen.warnings.size())));
}

TEST_F(ShortAnswers, TheVerdictNamesAFewHostsOrRanksButNotMany) {
  const auto verdict_if = [&](const std::function<bool(Rank)>& is_slow) {
    return make_report(run_with(64, 4, is_slow)).verdict;
  };
  EXPECT_THAT(verdict_if([](Rank rank) { return rank / 4 == 5; }),
              StartsWith("The largest loss is a slow host (node5):"));
  EXPECT_THAT(verdict_if([](Rank rank) { return rank / 8 == 1; }), HasSubstr("(node2 and node3):"));
  EXPECT_THAT(verdict_if([](Rank rank) { return rank == 9; }), HasSubstr("(rank 9 on node2):"));
  EXPECT_THAT(verdict_if([](Rank rank) { return rank % 2 == 0; }),
              StartsWith("The largest loss is uneven work:"));
}

TEST_F(ShortAnswers, TheVerdictOfABriefJobSaysThatItsStartTookTheTime) {
  Trace trace = new_trace({0});
  trace.thread(0).init(0s, 300ms).finalize(400ms, 400ms);
  EXPECT_THAT(report_of(trace).verdict,
              testing::AllOf(StartsWith("25% of the 0.40 s is computing"), HasSubstr("its start and end")));
}

// The hosts' clocks may make a rate look a little too high.
TEST_F(ShortAnswers, ALinkIsNeverUsedToMoreThanItsSpeed) {
  mpiwhy::Run run = run_with(2, 1, [](Rank) { return false; });
  const auto text_at = [&](double rate) {
    run.links.network.achieved = rate;
    return make_report(run, 1e9).link_check.value_or(LinkCheck()).explanation;
  };
  EXPECT_THAT(text_at(0.9e9), HasSubstr("90% of"));
  EXPECT_THAT(text_at(1.04e9), testing::AllOf(HasSubstr("the full speed"), Not(HasSubstr("%"))));
}

}  // namespace
}  // namespace mpiwhy::test
