#pragma once

// Cuts a stack in two: the user's own code, and the library under it.

#include "analyzer/model/job.hpp"

namespace mpiwhy {

// Frames are indices of CallPaths::places, and 0 for none.
struct Reading {
  std::vector<std::uint32_t> own;  // the user's frames, innermost first
  std::uint32_t entry = 0;         // the library's outermost frame that says anything
  std::optional<std::pair<Activity, std::uint32_t>> activity;
  std::uint32_t line_over_package = 0;  // see StackReader::descend_from
};

// Code that is installed on the host, and that the table does not know, may be a library that the program
// calls or the application itself, which a short script starts. It counts as a library unless told otherwise.
class StackReader {
 public:
  explicit StackReader(const Job& job) : job_(job) {}

  Reading read(std::uint32_t path, std::uint32_t caller) const;
  // The installed code under this line of the program is the user's too.
  void descend_from(std::uint32_t line) { driver_ = line; }

 private:
  using Frames = std::vector<std::uint32_t>;

  Frames frames_of(std::uint32_t path, std::uint32_t caller) const;
  std::uint32_t entry_in(std::span<const std::uint32_t> frames, std::uint32_t own, bool has_activity) const;
  bool is_unknown(std::uint32_t frame) const;
  const Place& place(std::uint32_t frame) const { return job_.paths.places[frame]; }

  const Job& job_;
  std::uint32_t driver_ = 0;
};

}  // namespace mpiwhy
