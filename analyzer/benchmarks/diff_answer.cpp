#include <algorithm>
#include <cmath>
#include <filesystem>

#include "analyzer/benchmarks/diff.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/json.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::benchmarks {
namespace {

constexpr double smallest_change_shown = 0.0005;
constexpr std::size_t most_benchmarks_by_size = 3;
// Start-up is ruled out if the steps have nearly all of the gap, and the steady ones most of it.
constexpr double nearly_all = 0.9, most_of_it = 0.5;

std::string slower_or_faster(double change) {
  if (std::abs(change) < smallest_change_shown) return "as fast as A";
  return fmt::format("{:.1f}% {} than A", std::abs(change) * 100, change > 0 ? "slower" : "faster");
}

views::Cell relative_cell(std::optional<double> change) {
  return change ? views::Cell{fmt::format("{:+.1f}%", *change * 100), *change * 100}
                : views::percent_cell(change);
}

std::optional<double> change_in(const Both<std::optional<double>>& values) {
  return values.a && values.b ? std::optional(*values.b / *values.a - 1) : std::nullopt;
}

const SizeChange& most_changed_size(const BenchmarkChange& benchmark) {
  return *std::ranges::max_element(benchmark.sizes, {},
                                   [](const SizeChange& size) { return std::abs(std::log1p(size.change)); });
}

std::string namd_verdict(const LogDiff& diff, const NamdChange& namd) {
  if (!diff.delta_s) return fmt::format("Per step, B is {}.", slower_or_faster(diff.change));
  std::string verdict = fmt::format("B is {}: {:.6g} s against {:.6g} s.", slower_or_faster(diff.change),
                                    namd.wall_s.b.value_or(0), namd.wall_s.a.value_or(0));
  const auto per_step = change_in(namd.step_s);
  if (!per_step || std::abs(diff.change) < smallest_change_shown) return verdict;
  const double in_steps =
      namd.stepping_delta_s ? *namd.stepping_delta_s / *diff.delta_s : *per_step / diff.change;
  if (in_steps > nearly_all && *per_step / diff.change > most_of_it)
    return fmt::format("{} The gap is there in every step ({:+.1f}%), so it is not start-up or MPI_Init.",
                       verdict, *per_step * 100);
  if (!diff.findings.empty()) {
    const double seconds = diff.findings.front().seconds;
    verdict += fmt::format(" Start-up takes {} {}.", words::seconds(std::abs(seconds)),
                           seconds > 0 ? "more" : "less");
  }
  return fmt::format("{} Per step, B is {}.", verdict, slower_or_faster(*per_step));
}

std::string change_in_words(const LogDiff& diff) {
  if (diff.identical)
    return "A and B are the same data, to the last digit. Was one log copied in place of the other?";
  if (diff.namd) return namd_verdict(diff, *diff.namd);
  const auto& most = *std::ranges::max_element(diff.benchmarks, {}, [](const BenchmarkChange& benchmark) {
    return std::abs(std::log1p(benchmark.change));
  });
  if (diff.benchmarks.size() > 1) {
    return fmt::format("On average over {} benchmarks, B is {}. It differs most in {}, where it is {}.",
                       diff.benchmarks.size(), slower_or_faster(diff.change), most.title,
                       slower_or_faster(most.change));
  }
  const SizeChange& size = most_changed_size(most);
  if (most.sizes.size() == 1) return fmt::format("B is {}.", slower_or_faster(diff.change));
  return fmt::format("On average over {} sizes, B is {}. It differs most at {}, where it is {}.",
                     most.sizes.size(), slower_or_faster(diff.change),
                     words::counted(size.bytes.value_or(0), "byte"), slower_or_faster(size.change));
}

std::string diff_verdict(const LogDiff& diff) {
  std::string verdict = change_in_words(diff);
  if (const auto real = diff.repeats.is_real())
    verdict += fmt::format(" Repeats of one side differ by {}, so {}.", words::percent(diff.repeats.spread()),
                           *real ? "that is real" : "that cannot be told from noise");
  else if (diff.repeats.are_several())
    verdict +=
        fmt::format(" It takes {} runs of each to tell that from noise.", RepeatTimes::fewest_for_a_test);
  if (!diff.tails.empty()) verdict += ' ' + diff.tails[0];
  if (diff.tails.size() > 1)
    verdict += fmt::format(" So it does in {}.", words::counted(diff.tails.size() - 1, "more benchmark"));
  return verdict;
}

views::Table size_table(const BenchmarkChange& benchmark, std::size_t terminal_rows) {
  views::Table table{
      {"Bytes", fmt::format("A, {}", benchmark.unit), fmt::format("B, {}", benchmark.unit), "Change in time"},
      {},
      terminal_rows};
  for (const SizeChange& size : benchmark.sizes) {
    table.rows.push_back({views::count_cell(size.bytes), views::number_cell(size.values.a, 2),
                          views::number_cell(size.values.b, 2), relative_cell(size.change)});
  }
  return table;
}

void add_benchmark_sections(views::Document& document, const LogDiff& diff) {
  if (diff.benchmarks.size() > 1) {
    views::Table table{{"Benchmark", "Change in time", "Largest change", "at bytes"}, {}, 100};
    for (const BenchmarkChange& benchmark : diff.benchmarks) {
      const SizeChange& size = most_changed_size(benchmark);
      table.rows.push_back({{benchmark.title},
                            relative_cell(benchmark.change),
                            relative_cell(size.change),
                            views::count_cell(size.bytes)});
    }
    document.sections.push_back({"Benchmarks", {table}});
  }
  std::vector<const BenchmarkChange*> by_change;
  by_change.reserve(diff.benchmarks.size());
  for (const BenchmarkChange& benchmark : diff.benchmarks) by_change.push_back(&benchmark);
  std::ranges::stable_sort(by_change, {},
                           [](const auto* benchmark) { return -std::abs(std::log1p(benchmark->change)); });
  for (std::size_t i = 0; i < std::min(by_change.size(), most_benchmarks_by_size); ++i)
    document.sections.push_back({by_change[i]->title, {size_table(*by_change[i], 40)}});
  if (by_change.size() > most_benchmarks_by_size)
    document.sections.back().blocks.emplace_back(
        views::Paragraph{"--format csv has every size of every benchmark."});
}

views::Table namd_change_table(const NamdChange& namd) {
  views::Table table{{"Time", "A", "B", "Change"}};
  for (const auto& [name, values] :
       {std::pair("Whole run", namd.wall_s), std::pair("Start-up", namd.startup_s),
        std::pair("Per step", namd.step_s)})
    table.rows.push_back({{name},
                          views::exact_seconds_cell(values.a),
                          views::exact_seconds_cell(values.b),
                          relative_cell(change_in(values))});
  return table;
}

// Logs do not record the launcher or the MPI library, but people put them in the files' names.
std::optional<std::string> changes_in_names(const Both<std::string>& paths) {
  const Both<std::string> stems{std::filesystem::path(paths.a).stem(), std::filesystem::path(paths.b).stem()};
  const auto a = formats::text::split(stems.a, "-_ "), b = formats::text::split(stems.b, "-_ ");
  std::vector<std::string> changes;
  for (std::size_t i = 0; i < a.size() && a.size() == b.size(); ++i) {
    if (a[i] != b[i]) changes.push_back(fmt::format("{} against {}", a[i], b[i]));
  }
  if (changes.size() < 2) return std::nullopt;
  return fmt::format(
      "The files' names differ in more than one way: {}. If these were separate changes, two runs cannot "
      "tell which of them matters; change one at a time.",
      words::list(changes));
}

views::Section next_steps(const LogDiff& diff) {
  views::Section section{"What the logs cannot tell"};
  if (const auto changes = changes_in_names(diff.names))
    section.blocks.emplace_back(views::Paragraph{*changes});
  section.blocks.emplace_back(views::Paragraph{
      "A log does not show the cause, and only repeats (--against) show the noise. Compare the rank "
      "maps next: record both runs, each with its own launcher, and diff shows placement, "
      "binding, MPI library and settings side by side."});
  const char* const program = diff.namd ? "namd2 INPUT" : "BENCHMARK";
  section.blocks.emplace_back(
      views::Verbatim{{fmt::format("LAUNCHER_A mpiwhy record -o a {}", program),
                       fmt::format("LAUNCHER_B mpiwhy record -o b {}", program), "mpiwhy diff a b"}});
  return section;
}

views::Document diff_document(const LogDiff& diff) {
  views::Document document{fmt::format("mpiwhy diff: {} (B) against {} (A)", diff.names.b, diff.names.a),
                           diff_verdict(diff)};
  if (diff.identical) return document;
  if (!diff.findings.empty()) {
    // The steps may make up for a part of the start-up, which is then no share of the change.
    const double change = diff.delta_s.value_or(0);
    document.sections.push_back(
        {"Findings",
         {views::Findings{diff.findings,
                          std::abs(diff.findings[0].seconds) <= std::abs(change) ? change : 0}}});
  }
  if (diff.namd) document.sections.push_back({"NAMD's timings", {namd_change_table(*diff.namd)}});
  add_benchmark_sections(document, diff);
  if (!diff.differences.empty()) {
    views::Table table{{"What", "A", "B"}};
    for (const Difference& difference : diff.differences)
      table.rows.push_back({{difference.name}, {difference.a.value_or("")}, {difference.b.value_or("")}});
    document.sections.push_back({"What differs (leads, not causes)", {table}});
  }
  document.sections.push_back(next_steps(diff));
  return document;
}

views::Json diff_json(const LogDiff& diff) {
  using views::Json;
  using views::or_null;
  Json json = {{"identical", diff.identical},
               {"verdict", diff_verdict(diff)},
               {"delta_s", or_null(diff.delta_s)},
               {"delta_percent", diff.change * 100},
               {"real", or_null(diff.repeats.is_real())},
               {"causes_s", nullptr},
               {"findings", views::to_json(diff.findings)},
               {"differences", views::to_json(diff.differences)},
               {"benchmarks", Json::array()}};
  for (const BenchmarkChange& benchmark : diff.benchmarks) {
    Json& entry = json["benchmarks"].emplace_back();
    entry["title"] = benchmark.title;
    entry["unit"] = benchmark.unit;
    entry["delta_percent"] = benchmark.change * 100;
    for (const auto& [bytes, values, change] : benchmark.sizes)
      entry["sizes"].push_back(
          {{"bytes", or_null(bytes)}, {"a", values.a}, {"b", values.b}, {"delta_percent", change * 100}});
  }
  json["namd"] = nullptr;
  if (const auto& namd = diff.namd) {
    for (const auto& [key, values] :
         {std::pair("wall_s", namd->wall_s), std::pair("startup_s", namd->startup_s),
          std::pair("step_s", namd->step_s), std::pair("steps", namd->steps)})
      json["namd"][key] = {{"a", or_null(values.a)}, {"b", or_null(values.b)}};
  }
  return json;
}

views::Table diff_csv(const LogDiff& diff) {
  views::Table table{{"measure", "bytes", "unit", "a", "b", "delta_percent"}};
  if (diff.namd) {
    for (const auto& row : namd_change_table(*diff.namd).rows)
      table.rows.push_back({row[0], {}, {"s"}, row[1], row[2], row[3]});
  }
  for (const BenchmarkChange& benchmark : diff.benchmarks) {
    for (const auto& row : size_table(benchmark, 0).rows)
      table.rows.push_back({{benchmark.title}, row[0], {benchmark.unit}, row[1], row[2], row[3]});
  }
  return table;
}

}  // namespace

views::Answer answer_for(const LogDiff& diff) {
  return {diff.warnings, [&diff] { return diff_json(diff); }, [&diff] { return diff_document(diff); },
          [&diff] { return diff_csv(diff); }, [&diff] { return pictures_of(diff); }};
}

}  // namespace mpiwhy::benchmarks
