#pragma once

// What the logs of the Intel MPI Benchmarks, the OSU micro-benchmarks and NAMD say, as they printed it.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/text_file.hpp"

namespace mpiwhy::formats::logs {

inline constexpr std::size_t most_rows = 1'000'000;

enum class Format { imb, osu, namd };

struct Figure {
  double value = 0;
  double rounding = 0;  // half a unit of the last printed digit

  double low() const { return value - rounding; }
  double high() const { return value + rounding; }
  bool operator==(const Figure& other) const { return value == other.value; }
};

struct Row {
  std::size_t line = 0;
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint32_t> group;  // IMB with -multi 1
  std::optional<Figure> time_us;       // the only time, or the mean over the ranks
  std::optional<Figure> min_time_us;
  std::optional<Figure> max_time_us;
  std::vector<double> percentiles;  // over the iterations
  std::optional<Figure> megabytes_per_second;
  std::optional<Figure> messages_per_second;
  double other_figures = 0;  // their sum, which tells two logs apart
  bool has_defects = false;
};

// What the lines above a table say of it.
struct Benchmark {
  Format format{};
  std::string name;     // "Sendrecv", "osu_bw"; empty if its title is lost
  std::string variant;  // such as "aggregate" or "cuda"
  std::string version;
  std::optional<std::uint32_t> processes;  // per group
  std::optional<std::uint32_t> idle_processes;
  std::optional<std::uint32_t> groups;  // IMB's Multi- benchmarks
  std::optional<std::uint32_t> pairs;
};

// The benchmark checked the data that arrived, and it was wrong.
struct FailedValidation {
  std::size_t line = 0;
  std::optional<std::uint64_t> bytes;
};

struct Percentile {
  std::string name;      // "P99"
  bool is_rate = false;  // in MB/s; otherwise a time in us
};

struct Table {
  Benchmark benchmark;
  std::vector<Row> rows;  // never empty, and all with the same figures
  std::vector<FailedValidation> failures;
  std::vector<Percentile> percentiles;
};

// "Initial time" and "Benchmark time" lines.
struct NamdSpeed {
  std::size_t line = 0;
  bool initial = false;
  double step_s = 0;
  std::optional<Figure> printed_speed;
  bool in_days_per_ns = false;  // otherwise ns/day
  double step_rounding_s = 0;
  std::optional<double> timestep_fs;
};

// "TIMING" lines.
struct NamdTiming {
  double step = 0;
  double wall_s = 0;  // since the first step
  double step_s = 0;

  bool operator==(const NamdTiming&) const = default;
};

struct NamdRun {
  std::string version;
  std::string platform;
  std::string charm_version;
  std::string mpi_standard;
  std::optional<std::uint32_t> cpus;
  std::optional<std::uint32_t> processes;
  std::optional<std::uint32_t> hosts;
  std::optional<std::uint32_t> atoms;
  std::optional<double> timestep_fs;
  double first_step = 0;
  std::optional<double> startup_s;
  std::optional<double> wall_s;
  std::vector<NamdSpeed> speeds;
  std::vector<NamdTiming> timings;
};

struct Log {
  std::string name;
  std::vector<Table> tables;
  std::vector<NamdRun> namd_runs;
  std::set<std::string> hosts;  // from Intel MPI's debug output
  std::vector<std::string> warnings;

  Format format() const { return tables.empty() ? Format::namd : tables.front().benchmark.format; }
  std::size_t row_count() const;
};

std::string_view name_of(Format format);

// Whether the text has NAMD's timing lines.
bool is_namd_log(const text::TextFile& file);

// Throws InputError if the file holds no result.
Log read_log(const text::TextFile& file);

}  // namespace mpiwhy::formats::logs
