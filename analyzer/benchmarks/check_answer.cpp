#include <algorithm>
#include <array>
#include <map>

#include "analyzer/benchmarks/namd.hpp"
#include "analyzer/model/words.hpp"
#include "analyzer/views/json.hpp"

namespace mpiwhy::benchmarks {
namespace {

using views::Json, views::or_null, views::count_cell, views::number_cell, views::seconds_cell;

constexpr std::size_t most_notes_told = 3;  // of one curve

struct FaultWords {
  const char* name;
  const char* proper;  // what Fault::proper is, in JSON and as a column
  const char* summary;
};

FaultWords words_for(FaultKind kind) {
  constexpr std::array<FaultWords, 4> all = {
      {{"exceeds_link", "limit", "faster than the link allows"},
       {"overflow", "corrected", "spoilt by a 32-bit overflow"},
       {"inconsistent", "expected", "self-contradictory"},
       {"validation", "expected", "wrong by the benchmark's own validation"}}};
  return all[static_cast<std::size_t>(kind)];
}

std::optional<double> in_millions(std::optional<double> value) {
  return value ? std::optional(*value / 1e6) : value;
}

std::optional<double> step_seconds(const NamdRun& run) { return steady_step_seconds({&run, 1}).front(); }

std::optional<double> speed_of(const NamdRun& run) {
  const auto step = step_seconds(run);
  return step ? ns_per_day(run, *step) : std::nullopt;
}

void add_faults(Json& list, const std::vector<Fault>& faults, const std::string& benchmark) {
  for (const Fault& fault : faults) {
    Json& entry = list.emplace_back();
    entry["kind"] = words_for(fault.kind).name;
    entry["benchmark"] = benchmark;
    entry["line"] = fault.line;
    entry["bytes"] = or_null(fault.bytes);
    entry["printed"] = or_null(fault.printed);
    entry[words_for(fault.kind).proper] = or_null(fault.proper);
    entry["unit"] = fault.unit;
    entry["explanation"] = fault.explanation;
  }
}

Json json_of(const CheckedLog& log) {
  Json faults = Json::array();
  Json benchmarks = Json::array();
  Json runs = Json::array();
  Json notes = Json::array();
  for (const Curve& curve : log.curves) {
    add_faults(faults, curve.faults, curve.benchmark);
    for (const Note& note : curve.notes)
      notes.push_back({{"kind", note.kind}, {"bytes", note.bytes}, {"explanation", note.explanation}});
    Json& entry = benchmarks.emplace_back();
    entry["name"] = curve.benchmark;
    entry["title"] = curve.title;
    entry["rows"] = curve.points.size();
    entry["latency_s"] = or_null(curve.latency_s);
    entry["latency_bytes"] = or_null(curve.latency_bytes);
    entry["peak_mb_per_s"] = or_null(in_millions(curve.peak_bytes_per_second));
    entry["peak_bytes"] = or_null(curve.peak_bytes);
    entry["limit_mb_per_s"] = or_null(in_millions(curve.limit_bytes_per_second));
  }
  for (const auto& [run, run_faults] : log.namd_runs) {
    add_faults(faults, run_faults, "NAMD");
    Json& entry = runs.emplace_back();
    entry["cpus"] = or_null(run.cpus);
    entry["hosts"] = or_null(run.hosts);
    entry["startup_s"] = or_null(run.startup_s);
    entry["step_s"] = or_null(step_seconds(run));
    entry["ns_per_day"] = or_null(speed_of(run));
    entry["wall_s"] = or_null(run.wall_s);
  }
  return {{"name", log.name}, {"format", name_of(log.format)}, {"rows", log.rows}, {"faults", faults},
          {"notes", notes},   {"benchmarks", benchmarks},      {"namd_runs", runs}};
}

views::Table curve_table(const CheckedLog& log) {
  views::Table table{{"Benchmark", "Latency", "at bytes", "Peak MB/s", "at bytes"}, {}, 60};
  const bool has_limits = std::ranges::any_of(
      log.curves, [](const Curve& curve) { return curve.limit_bytes_per_second.has_value(); });
  if (has_limits) table.columns.emplace_back("Of the limit");
  for (const Curve& curve : log.curves) {
    const auto &peak = curve.peak_bytes_per_second, &limit = curve.limit_bytes_per_second;
    table.rows.push_back({{curve.title},
                          seconds_cell(curve.latency_s),
                          count_cell(curve.latency_bytes),
                          number_cell(in_millions(peak), 2),
                          count_cell(curve.peak_bytes)});
    if (has_limits)
      table.rows.back().push_back(
          views::percent_cell(peak && limit ? std::optional(*peak / *limit) : std::nullopt));
  }
  return table;
}

views::Table namd_table(const CheckedLog& log) {
  views::Table table{{"NAMD", "CPUs", "Hosts", "Start-up", "Per step", "ns/day", "Wall time"}, {}, 60};
  for (const auto& [run, faults] : log.namd_runs) {
    table.rows.push_back({{run.version.empty() ? std::string(views::unknown_figure) : run.version},
                          count_cell(run.cpus),
                          count_cell(run.hosts),
                          seconds_cell(run.startup_s),
                          views::exact_seconds_cell(step_seconds(run)),
                          number_cell(speed_of(run), 3),
                          seconds_cell(run.wall_s)});
  }
  return table;
}

// Rows that fail in the same way share one table and one explanation.
void add_fault_sections(views::Document& document, std::vector<Fault> faults, const std::string& title) {
  std::ranges::stable_sort(faults, {}, &Fault::explanation);
  for (auto first = faults.begin(); first != faults.end();) {
    const FaultWords kind = words_for(first->kind);
    views::Table table{
        {"Line", "Bytes", fmt::format("Printed {}", first->unit), words::capitalized(kind.proper)}, {}, 30};
    auto next = first;
    for (; next != faults.end() && next->explanation == first->explanation; ++next) {
      const int decimals = next->bytes ? 2 : 5;
      table.rows.push_back({number_cell(next->line, 0), count_cell(next->bytes),
                            number_cell(next->printed, decimals), number_cell(next->proper, decimals)});
    }
    document.sections.push_back({fmt::format("{}: {}", title, kind.summary),
                                 {without_unknown_columns(table), views::Paragraph{first->explanation}},
                                 true});
    first = next;
  }
}

std::string check_verdict(const std::vector<CheckedLog>& logs, const Network& network) {
  std::size_t rows = 0;
  std::map<FaultKind, std::size_t> faulty_rows;
  std::size_t limited = 0;
  std::size_t with_rates = 0;
  double highest_share = 0;
  for (const CheckedLog& log : logs) {
    rows += log.rows;
    for (const CheckedNamdRun& run : log.namd_runs) {
      for (const Fault& fault : run.faults) ++faulty_rows[fault.kind];
    }
    for (const Curve& curve : log.curves) {
      for (const Fault& fault : curve.faults) ++faulty_rows[fault.kind];
      if (!curve.peak_bytes_per_second) continue;
      ++with_rates;
      if (!curve.limit_bytes_per_second) continue;
      ++limited;
      highest_share = std::max(highest_share, *curve.peak_bytes_per_second / *curve.limit_bytes_per_second);
    }
  }
  std::vector<std::string> counts;
  counts.reserve(faulty_rows.size());
  for (const auto& [kind, count] : faulty_rows)
    counts.push_back(
        fmt::format("{} {} {}", words::number(count), count == 1 ? "is" : "are", words_for(kind).summary));
  if (!counts.empty()) return fmt::format("Of {}, {}.", words::counted(rows, "row"), words::list(counts));
  std::string verdict = fmt::format("No fault in {}.", words::counted(rows, "row"));
  if (limited > 0)
    verdict += fmt::format(" The peak is {} of what the link allows.", words::percent(highest_share));
  if (with_rates > 0 && !network.link_bytes_per_second)
    verdict += " To test the rates against your network too, give its speed, as in --link 100Gbit.";
  return verdict;
}

views::Document check_document(const std::vector<CheckedLog>& logs, const Network& network) {
  views::Document document{
      fmt::format("mpiwhy check: {}",
                  logs.size() == 1 ? logs.front().name : words::counted(logs.size(), "log")),
      check_verdict(logs, network)};
  for (const CheckedLog& log : logs) {
    const std::string file = logs.size() == 1 ? "" : log.name + ", ";
    for (const Curve& curve : log.curves) add_fault_sections(document, curve.faults, file + curve.title);
    for (const CheckedNamdRun& run : log.namd_runs) add_fault_sections(document, run.faults, file + "NAMD");
  }
  for (const CheckedLog& log : logs) {
    views::Section section{logs.size() == 1 ? "Results" : log.name};
    if (!log.curves.empty()) section.blocks.emplace_back(without_unknown_columns(curve_table(log)));
    if (!log.namd_runs.empty()) section.blocks.emplace_back(without_unknown_columns(namd_table(log)));
    for (const Curve& curve : log.curves) {
      for (const Note& note : std::span(curve.notes).first(std::min(curve.notes.size(), most_notes_told)))
        section.blocks.emplace_back(views::Paragraph{"Note: " + note.explanation});
    }
    document.sections.push_back(std::move(section));
  }
  return document;
}

// One row per fault, and one for each benchmark or NAMD run that has none.
views::Table check_csv(const std::vector<CheckedLog>& logs) {
  views::Table table{{"file", "format", "benchmark", "latency_s", "peak_mb_per_s", "step_s", "fault", "line",
                      "bytes", "printed", "proper", "unit"}};
  const auto figure = [](std::optional<double> value) { return views::Cell{"", value}; };
  for (const CheckedLog& log : logs) {
    const auto add = [&](const std::string& title, const std::vector<views::Cell>& figures,
                         const std::vector<Fault>& faults) {
      std::vector<views::Cell> start = {{log.name}, {std::string(name_of(log.format))}, {title}};
      start.insert(start.end(), figures.begin(), figures.end());
      if (faults.empty()) table.rows.emplace_back(start).resize(table.columns.size());
      for (const Fault& fault : faults) {
        auto& row = table.rows.emplace_back(start);
        row.insert(row.end(), {{words_for(fault.kind).name}, figure(fault.line), count_cell(fault.bytes)});
        row.insert(row.end(), {figure(fault.printed), figure(fault.proper), {fault.unit}});
      }
    };
    for (const Curve& curve : log.curves)
      add(curve.title, {figure(curve.latency_s), figure(in_millions(curve.peak_bytes_per_second)), {}},
          curve.faults);
    for (const auto& [run, faults] : log.namd_runs) add("NAMD", {{}, {}, figure(step_seconds(run))}, faults);
  }
  return table;
}

}  // namespace

views::Answer answer_for(const std::vector<CheckedLog>& logs, const Network& network) {
  views::Answer answer;
  for (const CheckedLog& log : logs)
    answer.warnings.insert(answer.warnings.end(), log.warnings.begin(), log.warnings.end());
  answer.pictures = [&logs] { return pictures_of(logs); };
  answer.json = [&logs] {
    Json document;
    for (const CheckedLog& log : logs) document["files"].push_back(json_of(log));
    return document;
  };
  answer.document = [&logs, network] { return check_document(logs, network); };
  answer.csv = [&logs] { return check_csv(logs); };
  return answer;
}

}  // namespace mpiwhy::benchmarks
