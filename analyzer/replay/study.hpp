#pragma once

#include "analyzer/model/run.hpp"
#include "analyzer/replay/graph.hpp"
#include "analyzer/replay/traffic.hpp"

namespace mpiwhy {

struct StudyOptions {
  bool pictures = false;        // fill Run::activity
  bool keep_transfers = false;  // fill Graph::transfers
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

 private:
  std::string name_;
  StudyOptions options_;
  Definitions definitions_;
  std::shared_ptr<const Job> job_;
  Block block_;
  Graph graph_;
  Traffic traffic_;
  LinkFits links_;
};

// On this machine's cores.
Run measure_trace(const std::string& trace, const StudyOptions& options = {});

}  // namespace mpiwhy
