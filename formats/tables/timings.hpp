#pragma once

// A table of one job's timings at several sizes, as people keep it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/text/text_file.hpp"

namespace mpiwhy::formats::tables {

inline constexpr std::size_t most_table_bytes = 10'000'000;
inline constexpr std::size_t most_columns = 1000;

enum class Role { none, nodes, ranks, ranks_per_node, cores, cores_per_node, threads, steps, time, rate };

// What the user says where the table does not. A column is given by its name, or by its number from 1.
struct Choices {
  std::map<Role, std::string> columns;
  std::vector<std::pair<std::string, std::string>> where;  // only rows with this value in this column
  std::optional<char> decimal_mark;
  std::optional<bool> is_weak_scaling;  // then a time that hardly varies is the result
};

struct Layout {
  std::optional<std::uint32_t> ranks;  // this or `hosts` is known
  std::optional<std::uint32_t> hosts;
  std::optional<std::uint32_t> threads;  // per rank
  std::optional<std::uint32_t> cores;

  auto operator<=>(const Layout&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};

struct Timing {
  Layout layout;
  double value = 0;  // positive
};

struct Timings {
  std::string name;
  std::string measure;   // the column's name
  bool is_rate = false;  // higher is better; otherwise the values are seconds
  std::vector<Timing> rows;
  std::vector<std::string> warnings;
  bool is_weak = false;  // as the table itself shows
};

// Throws InputError if the table is unreadable or ambiguous.
Timings read_timings(const text::TextFile& file, const Choices& choices);

}  // namespace mpiwhy::formats::tables
