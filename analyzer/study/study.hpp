#pragma once

#include "analyzer/matching/graph.hpp"
#include "analyzer/matching/traffic.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/phases/passes.hpp"

namespace mpiwhy {

struct Focus;

struct StudyOptions {
  // If given, Run::excerpt is filled, with a stretch for each focus. It is called on worker 0.
  std::vector<Focus> (*foci_of)(const Run&) = nullptr;
  bool keep_transfers = false;  // fill Graph::transfers
  ProgressReport progress;
  std::optional<std::string> name;  // as the user gave it, if the archive is elsewhere
  Selection selection;
};

// A trace in memory, matched and ready to replay. Every worker makes one, and calls the same members.
class Study {
 public:
  // Throws InputError.
  Study(const std::string& trace, Exchange& exchange, StudyOptions options);

  // Once only. The result is whole on worker 0.
  Run measure();

  const Graph& graph() const { return graph_; }
  bool has_gaps() const { return block_.has_gaps(); }

 private:
  std::string name_;
  StudyOptions options_;
  Definitions definitions_;
  std::shared_ptr<const Job> job_;
  Block block_;
  Graph graph_;
  Traffic traffic_;
  LinkFits links_;
  Fabric fabric_;
  std::optional<Step> step_;
  // Of a run that is scaled up from windows.
  std::optional<ScaleFactors> factors_;
  Turns turns_;
};

// On this machine's cores.
Run measure_trace(const std::string& trace, const StudyOptions& options = {});

}  // namespace mpiwhy
