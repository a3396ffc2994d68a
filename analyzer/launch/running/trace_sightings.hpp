#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace mpiwhy::launch {

// Tells whether a job has begun a trace since its construction. That shows ranks on other hosts too.
class TraceSightings {
 public:
  // Without a folder, the ranks name one in the working folder.
  explicit TraceSightings(const std::string& output);

  bool has_new() const;
  // For a sentence: "... appeared in PLACE".
  const std::string& place() const { return place_; }

 private:
  std::set<std::string> look() const;

  std::filesystem::path parent_;
  std::string name_start_, place_;
  std::set<std::string> before_;
};

}  // namespace mpiwhy::launch
