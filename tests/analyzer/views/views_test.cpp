#include <gmock/gmock.h>

#include <sstream>

#include "analyzer/model/words.hpp"
#include "analyzer/views/axis.hpp"
#include "analyzer/views/render.hpp"

namespace mpiwhy::views {
namespace {

using testing::HasSubstr;
using testing::Not;

CauseSeconds causes_of(double compute, double network) {
  CauseSeconds causes;
  causes[Cause::compute] = compute;
  causes[Cause::network] = network;
  return causes;
}

Document with_text_everywhere(const std::string& text) {
  return {text,
          text,
          {{text,
            {Paragraph{text}, Facts{{{text, text}}}, Verbatim{{text}}, Table{{text}, {{{text}}}},
             CauseBars{{{text, causes_of(1, 2)}, {text, causes_of(2, 1)}}},
             Findings{{{.seconds = 1, .evidence = text, .advice = text}}, 2}}}}};
}

TEST(Text, WrapsProseAndTablesToTheWidth) {
  std::string prose;
  for (int i = 0; i < 40; ++i) prose += "größer ";
  Document document = with_text_everywhere(prose);
  std::erase_if(document.sections[0].blocks, [](const Block& block) {
    return std::holds_alternative<Verbatim>(block) || std::holds_alternative<Facts>(block);
  });
  std::istringstream lines(to_text(document, {.width = 60}));
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(line.size() - std::ranges::count(line, '\xc3'), 60) << line;
    EXPECT_EQ(words::harmless(line), line) << "a character was cut in two";
  }
}

TEST(Text, ATableKeepsEachFunctionsNameWholeAndShortensOnlyPaths) {
  const std::string function = "LAMMPS_NS::PairLJCharmmCoulLong::compute_outer";
  const Table table{{"Called from", "Calls"},
                    {{{function + " (liblammps.so.0+0x2b0caa)"}, count_cell(7)},
                     {{"/scratch/a/very/long/path/to/the/output.dat"}, count_cell(8)}}};
  const std::string text = to_text({"", "", {{"", {table}}}}, {.width = 40});
  EXPECT_THAT(text, testing::AllOf(HasSubstr(function), HasSubstr("(liblammps.so.0+0x2b0caa)"),
                                   HasSubstr("..."), HasSubstr("/output.dat")));
}

TEST(Text, BarsAreInProportionWithTheLargestFirst) {
  const std::string text = to_text({"", "", {{"", {CauseBars{{{"", causes_of(1, 4)}}}}}}}, {});
  EXPECT_THAT(text, testing::ContainsRegex("Network +4.00 s +80%  #{20}  messages between hosts\n  Compute "
                                           "+1.00 s +20%  #{5} +the program's own work\n"));
}

TEST(Text, SumsTheBarsThatItHasNoRowsFor) {
  CauseSeconds causes = causes_of(1, 6);
  causes[Cause::startup] = 3;
  const std::string text =
      to_text({"", "", {{"", {CauseBars{.bars = {{"", causes}}, .terminal_rows = 2}}}}}, {});
  EXPECT_THAT(text, testing::ContainsRegex("Network +6.00 s +60% [^\n]*\n  The rest +4.00 s +40% +#+\n$"));
}

TEST(Text, ShowsAFindingsDetailsOnlyWhenAskedFor) {
  const Document document{"", "", {{"", {Findings{{{.evidence = "Seen.", .details = "One.\nTwo."}}, 1}}}}};
  EXPECT_THAT(to_text(document, {}), testing::AllOf(Not(HasSubstr("One.")), HasSubstr("`--all`")));
  EXPECT_THAT(to_text(document, {.details = true}), testing::EndsWith("Seen.\n\n     One.\n\n     Two.\n"));
}

TEST(Text, LossesThatGainsOffsetHaveNoShares) {
  const auto text_for = [](double whole) {
    return to_text({"", "", {{"", {Findings{{{.seconds = 1.04}, {.seconds = 0.26}}, whole}}}}}, {});
  };
  EXPECT_THAT(text_for(1.3), testing::AllOf(HasSubstr("1.04 s, 80%"), HasSubstr("0.26 s, 20%")));
  EXPECT_THAT(text_for(1), testing::AllOf(HasSubstr("1.04 s"), Not(HasSubstr("%"))));
}

TEST(Lines, ALongNameKeepsItsEndsAndWholeCharacters) {
  EXPECT_EQ(lines::shortened("node7", 5), "node7");
  EXPECT_EQ(lines::shortened("größere-knöten", 9), "grö...ten");
  EXPECT_EQ(lines::shortened("\a\a\a\a", 11), "\\x07...\\x07");
}

TEST(Lines, ATerminalBreaksWhatIsTooLong) { EXPECT_EQ(lines::height_of("abcd\n\nabcde\n", 4), 4); }

TEST(Text, CountsTheRowsThatItLeavesOut) {
  const Table table{{"n"}, {20, {count_cell(1)}}, 5};
  EXPECT_THAT(to_text({"", "", {{"", {table}}}}, {}), HasSubstr("and 15 more"));
}

TEST(Text, NoBlockLetsAnEscapeSequenceThrough) {
  EXPECT_THAT(to_text(with_text_everywhere("a\x1b]0;b\a"), {}), Not(HasSubstr("\x1b")));
}

TEST(Html, NoBlockLetsMarkupThrough) {
  Answer answer{{"\"><img>"}};
  answer.document = [] { return with_text_everywhere("\"><img>{{{script}}}"); };
  const std::string page = to_html(answer);
  EXPECT_THAT(page, Not(HasSubstr("<img")));
  EXPECT_THAT(page, HasSubstr("<pre>&quot;&gt;&lt;img&gt;{{{script}}}"));
}

TEST(Csv, TextNeverBecomesAFormulaButNegativeFiguresStayNumbers) {
  const Table table{{"a", "b", "c", "d"},
                    {{{"-2+3"}, seconds_cell(-2.5), seconds_cell(std::nullopt), {"x;=1,\"y\""}}}};
  EXPECT_EQ(to_csv(table), "a,b,c,d\n'-2+3,-2.5,,\"x;'=1,\"\"y\"\"\"\n");
}

TEST(Axis, HasAFewRoundTicksAtAnyScale) {
  for (const double greatest : {0.0, 3e-9, 0.7, 1.0, 44.0, 5280.0, 1e20}) {
    EXPECT_THAT(linear_axis(0, greatest, plain_tick).ticks.size(),
                testing::AllOf(testing::Ge(2), testing::Le(6)));
    EXPECT_THAT(logarithmic_axis(1e-9, greatest, 2, plain_tick).ticks.size(),
                testing::AllOf(testing::Ge(2), testing::Le(6)));
  }
}

TEST(CausePicture, GainsLieLeftOfZeroAndLossesRightOfIt) {
  const Picture picture = picture_of({{{"", causes_of(-1, 3)}}});
  ASSERT_EQ(picture.boxes.size(), 2);
  EXPECT_EQ(std::pair(picture.boxes[0].from.x, picture.boxes[0].to.x), std::pair(0.25, 1.0));
  EXPECT_EQ(std::pair(picture.boxes[1].from.x, picture.boxes[1].to.x), std::pair(0.0, 0.25));
}

}  // namespace
}  // namespace mpiwhy::views
