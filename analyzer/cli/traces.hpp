#pragma once

// Traces as the commands take them.

#include <memory>
#include <string>
#include <vector>

#include "analyzer/study/study.hpp"

namespace mpiwhy::cli {

// A trace that has an archive. For a folder that a killed job left, one is built, as standard error then
// says. If the folder is read-only, that archive is a temporary one, which goes with this object.
class ReadableTrace {
 public:
  enum class Way : std::uint8_t { any, in_place, live };  // the last changes nothing in the folder

  explicit ReadableTrace(const std::string& trace, Way way = Way::any);

  bool is_running() const { return is_running_; }

  const std::string& path() const { return temporary_ ? *temporary_ : path_; }

 private:
  struct RemoveFolder {
    void operator()(std::string* folder) const;
  };

  std::string path_;
  bool is_running_ = false;
  std::unique_ptr<std::string, RemoveFolder> temporary_;
};

struct MeasureOptions {
  bool pictures = false;
  bool live = false;
  std::optional<Interval> part;
};
// Recovers and measures, with a progress bar on a terminal.
Run measure(const std::string& trace, Exchange& exchange, const MeasureOptions& options = {});
Run measure(const std::string& trace);

// Whether the arguments are traces. Throws InputError if only some are.
bool are_traces(const std::vector<std::string>& arguments);

}  // namespace mpiwhy::cli
