#include "formats/tables/timings.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

namespace mpiwhy::formats::tables {
namespace {

int any_of(int first, int last) { return *rc::gen::resize(100, rc::gen::inRange(first, last + 1)); }

std::string any_of(const std::vector<std::string>& choices) { return *rc::gen::elementOf(choices); }

std::string typed_time(int hundredths, bool as_clock, bool decimal_comma) {
  const double seconds = hundredths / 100.0;
  std::string text = as_clock ? fmt::format("{}:{:02}:{:05.2f}", hundredths / 360000, hundredths / 6000 % 60,
                                            hundredths % 6000 / 100.0)
                              : fmt::format("{:.2f}{}", seconds, any_of({"", "", " s", "sec"}));
  if (decimal_comma) std::ranges::replace(text, '.', ',');
  return text;
}

TEST(Timings, AnyWayOfWritingATableGivesItsFiguresBack) {
  EXPECT_TRUE(rc::check([] {
    const std::string separator = any_of({",", ", ", ";", "\t", " | ", "   "});
    const std::string quote = separator == "   " ? "" : any_of({"", "\""});
    const bool decimal_comma = any_of(0, 1) == 1 && (separator[0] != ',' || !quote.empty());
    const bool as_clock = any_of(0, 1) == 1;
    const int first_column = any_of(0, 2);
    std::string text = any_of({"", "Time on 2 nodes\n\n", "# made by hand, \"roughly\n"});
    const auto add_row = [&](std::vector<std::string> cells) {
      std::rotate(cells.begin(), cells.begin() + first_column, cells.end());
      text += fmt::format("{0}{2}{0}{1}{0}{3}{0}{1}{0}{4}{0}{5}", quote, separator, cells[0], cells[1],
                          cells[2], any_of({"\n", "\r\n", "\n\n"}));
    };
    add_row({any_of({"nodes", "Hosts", "NNodes"}), any_of({"ppn", "tasks per node", "Ranks/Node"}),
             any_of({"time", "Wall time [s]", "ELAPSED"})});
    std::vector<Timing> written;
    for (int rows = any_of(1, 6); rows > 0; --rows) {
      const auto hosts = static_cast<std::uint32_t>(any_of(1, 2000)),
                 per_host = static_cast<std::uint32_t>(any_of(1, 256));
      const int hundredths = any_of(1, 10'000'000);
      add_row(
          {std::to_string(hosts), std::to_string(per_host), typed_time(hundredths, as_clock, decimal_comma)});
      written.push_back({{hosts * per_host, hosts, std::nullopt, hosts * per_host}, hundredths / 100.0});
    }
    RC_LOG() << text;
    const Timings read = read_timings({"table", text::visible(text)}, {});
    RC_ASSERT(std::ranges::equal(read.rows, written, [](const Timing& a, const Timing& b) {
      return a.layout == b.layout && std::abs(a.value - b.value) < 1e-6;
    }));
  }));
}

}  // namespace
}  // namespace mpiwhy::formats::tables
