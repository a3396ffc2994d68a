#include "formats/logs/log.hpp"

#include <array>

#include "formats/base/input_error.hpp"
#include "formats/logs/benchmark_reader.hpp"
#include "formats/logs/namd_reader.hpp"
#include "formats/text/strings.hpp"

namespace mpiwhy::formats::logs {

std::size_t Log::row_count() const {
  std::size_t count = 0;
  for (const Table& table : tables) count += table.rows.size();
  for (const NamdRun& run : namd_runs) count += run.speeds.size() + run.timings.size();
  return count;
}

std::string_view name_of(Format format) {
  constexpr std::array<std::string_view, 3> names = {"imb", "osu", "namd"};
  return names[static_cast<std::size_t>(format)];
}

bool is_namd_log(const text::TextFile& file) {
  const auto has = [&](std::string_view phrase) { return text::contains(file.text, phrase); };
  return has("Info: NAMD ") || (has("Benchmark time:") && has("s/step")) || (has("TIMING:") && has("Wall:"));
}

Log read_log(const text::TextFile& file) {
  Log log{file.name};
  BenchmarkReader benchmarks(log);
  NamdReader namd(log);
  std::string_view rest = file.text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view text = text::take_line(rest);
    // Nearly all of a long NAMD log is such lines.
    if (text.empty() || text.starts_with("ENERGY:") || text.starts_with("PRESS") ||
        text.starts_with("GPRESS"))
      continue;
    const Line line(number, text);
    benchmarks.read(line);
    namd.read(line, text, rest.substr(0, rest.find('\n')));
  }
  benchmarks.finish();
  namd.finish();
  if (!log.tables.empty() || !log.namd_runs.empty()) return log;
  std::string cause = is_namd_log(file)
                          ? "this NAMD log has no Benchmark, TIMING or WallClock line"
                          : "holds no results of the Intel MPI Benchmarks, the OSU micro-benchmarks or NAMD";
  if (!log.warnings.empty()) cause.append(" (").append(log.warnings.front()).append(")");
  throw InputError(file.name, cause);
}

}  // namespace mpiwhy::formats::logs
