#pragma once

#include "analyzer/causes/run.hpp"

namespace mpiwhy {

struct StudyOptions {
  bool pictures = false;      // fill Run::activity
  bool keep_matches = false;  // fill Traffic::messages and ::collectives
  ProgressReport progress;
};

// A trace in memory, matched and ready to replay. Every worker makes one, and calls the same members.
class Study {
 public:
  // Throws InputError.
  Study(const std::string& trace, Exchange& exchange, StudyOptions options);

  // Once only. The result is whole on worker 0.
  Run measure();

  const Graph& graph() const { return graph_; }
  const Traffic& traffic() const { return traffic_; }

 private:
  std::string name_;
  StudyOptions options_;
  std::shared_ptr<const Definitions> definitions_;
  Block block_;
  Graph graph_;
  Traffic traffic_;
  LinkFits links_;
};

// On this machine's cores.
Run measure_trace(const std::string& trace, const StudyOptions& options = {});

}  // namespace mpiwhy
