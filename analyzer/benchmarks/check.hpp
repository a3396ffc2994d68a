#pragma once

// Can a log's numbers be true?

#include <optional>
#include <string>
#include <vector>

#include "analyzer/benchmarks/counting.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::benchmarks {

struct Network {
  std::optional<double> link_bytes_per_second;  // of one host, in one direction
  std::optional<std::uint32_t> hosts;
};

enum class FaultKind { exceeds_link, overflow, inconsistent, validation };

struct Fault {
  FaultKind kind{};
  std::size_t line = 0;
  std::optional<std::uint64_t> bytes;
  std::optional<double> printed;
  std::string unit;
  std::optional<double> proper;  // the limit, the corrected value, or what the row's other figures give
  std::string explanation;       // the same for rows that fail in the same way
};

struct Point {
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint32_t> group;
  std::optional<double> seconds;
  std::optional<double> bytes_per_second;  // corrected for overflow
  std::optional<double> messages_per_second;
  std::vector<double> tails;  // as the curve names them
  bool faulty = false;
};

// What is odd but can be true, so it is no fault.
struct Note {
  std::string kind;  // see docs/reference.md
  std::uint64_t bytes = 0;
  std::string explanation;
};

struct Curve {
  std::string benchmark;
  std::string title;
  std::vector<Point> points;
  std::optional<double> latency_s;  // of the smallest message
  std::optional<std::uint64_t> latency_bytes;
  std::optional<double> peak_bytes_per_second;
  std::optional<std::uint64_t> peak_bytes;
  std::optional<double> limit_bytes_per_second;
  std::vector<Fault> faults;
  std::vector<Note> notes;
  std::vector<formats::logs::Percentile> tails;  // the slow percentiles, and the slowest rank
  bool sends_empty_messages = true;

  // A collective of 0 bytes returns at once, so its time says nothing of the network.
  bool is_measured(const Point& point) const { return sends_empty_messages || point.bytes != 0U; }
};

struct CheckedNamdRun {
  formats::logs::NamdRun run;
  std::vector<Fault> faults;
};

struct CheckedLog {
  std::string name;
  formats::logs::Format format{};
  std::size_t rows = 0;
  std::vector<Curve> curves;
  std::vector<CheckedNamdRun> namd_runs;
  std::vector<std::string> warnings;

  std::size_t fault_count() const;
};

CheckedLog check(const formats::logs::Log& log, const Network& network);

// The answer refers to `logs`.
views::Answer answer_for(const std::vector<CheckedLog>& logs, const Network& network);

views::Sections pictures_of(const std::vector<CheckedLog>& logs);

}  // namespace mpiwhy::benchmarks
