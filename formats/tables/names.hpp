#pragma once

// What a column's name says that it holds.

#include "formats/tables/timings.hpp"

namespace mpiwhy::formats::tables {

struct Meaning {
  Role role = Role::none;
  int certainty = 0;  // the most certain column of a role is taken: "wall time" before "I/O time"
  std::optional<double> unit_seconds;
  bool is_hours_and_minutes = false;    // "[h:mm]"
  bool is_quotient = false;             // "time per step"
  std::optional<std::uint32_t> number;  // of a repeat, "run 2", or of a size, "np=8"
};

Meaning meaning_of(std::string_view name);

inline bool has_role(std::string_view name) { return meaning_of(name).role != Role::none; }
inline bool is_measure(Role role) { return role == Role::time || role == Role::rate; }
inline bool is_layout(Role role) { return role != Role::none && role != Role::steps && !is_measure(role); }

// Whether rows that differ in this column may still be repeats of one run, as with a date or a job number.
bool labels_repeats(std::string_view name);
// Whether it is the size of the problem.
bool counts_work(std::string_view name);

// The names in a header whose words are only separated by spaces: "nodes ranks per node wall time (s)".
std::vector<std::string> names_among(const std::vector<std::string>& words);

}  // namespace mpiwhy::formats::tables
