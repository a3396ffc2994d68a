#pragma once

#include <string>

namespace mpiwhy::launch {

// How `record` was started.
struct RecordRole {
  enum class Kind { around_launcher, as_rank, other } kind;
  bool has_rank;  // then every process of the command has one, and notes it
};

// Why a command that has ended left no trace in `place`, from the lines of formats/journal/notes.hpp. Those
// come only from this host, so the sentence leaves open whatever they cannot show.
std::string why_no_trace(const RecordRole& role, const std::string& notes, const std::string& place);

}  // namespace mpiwhy::launch
