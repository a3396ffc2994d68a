#include "analyzer/report/first_screen.hpp"

#include "analyzer/model/words.hpp"
#include "analyzer/report/report_document.hpp"
#include "analyzer/views/render.hpp"

namespace mpiwhy {
namespace {

struct Contents : Amounts {
  std::size_t warnings = 0;
};

// Raises one amount, an item at a time.
struct Step {
  std::size_t Contents::*amount;
  std::size_t up_to;
};

// The most important first. No part gets much before each has a little.
constexpr auto steps = std::to_array<Step>({{&Contents::stopped_rows, 4},
                                            {&Contents::warnings, 1},
                                            {&Contents::causes, 3},
                                            {&Contents::places, 3},
                                            {&Contents::findings, 2},
                                            {&Contents::warnings, 3},
                                            {&Contents::figures, 1},
                                            {&Contents::stopped_rows, 12},
                                            {&Contents::findings, 3},
                                            {&Contents::warnings, 20},
                                            {&Contents::findings, all_causes.size()},
                                            {&Contents::hints, 1},
                                            {&Contents::causes, 5},
                                            {&Contents::figures, 3},
                                            {&Contents::hints, 2},
                                            {&Contents::places, 5},
                                            {&Contents::figures, 6},
                                            {&Contents::causes, 6}});

std::vector<std::string> left_out_of(const Report& report, const Contents& shown) {
  std::vector<std::string> parts;
  const auto count = [&](std::size_t all, std::size_t in_view, std::string_view noun) {
    if (all > in_view) parts.push_back(words::counted(all - in_view, noun));
  };
  count(report.findings.size(), shown.findings, "finding");
  count(report.warnings.size(), shown.warnings, "warning");
  count(first_places(report.places).size(), shown.places, "place");
  count(further_figures(report).lines.size(), shown.figures, "figure");
  parts.emplace_back("the details");
  return parts;
}

views::Screen screen_with(const Report& report, const Contents& contents) {
  views::Screen screen{report.warnings, leading_document(report, contents)};
  screen.warnings.resize(std::min(screen.warnings.size(), contents.warnings));
  screen.document.left_out = left_out_of(report, contents);
  return screen;
}

std::size_t height_of(const views::Screen& screen, std::size_t width) {
  std::size_t height = lines::height_of(views::to_text(screen.document, {.width = width}), width);
  for (const std::string& warning : screen.warnings)
    height += lines::height_of(std::string(lines::before_warning) + words::harmless(warning), width);
  return height;
}

}  // namespace

views::Screen first_screen(const Report& report, std::size_t width, std::size_t height) {
  constexpr std::size_t narrowest = 60;  // that leaves something of a name
  Contents contents{{.stopped_rows = 1,
                     .places = 1,
                     .findings = 1,
                     .causes = 0,
                     .figures = 0,
                     .hints = 0,
                     .width = std::max(width, narrowest)}};
  for (const auto& [amount, up_to] : steps) {
    while (contents.*amount < up_to) {
      Contents more = contents;
      ++(more.*amount);
      if (height_of(screen_with(report, more), width) > height) break;
      contents = more;
    }
  }
  return screen_with(report, contents);
}

}  // namespace mpiwhy
