#include "analyzer/experiments/bench.hpp"

#include "analyzer/experiments/files.hpp"
#include "analyzer/findings/caveats.hpp"
#include "formats/base/input_error.hpp"

namespace mpiwhy::experiments {

std::vector<std::string> Bench::recorder_for(const std::string& name) const {
  std::vector<std::string> recorder{std::filesystem::read_symlink("/proc/self/exe"), "record", "-o",
                                    std::filesystem::absolute(trace_of(name))};
  if (records_long) recorder.emplace_back("--long");
  recorder.emplace_back("--");
  return recorder;
}

Bench::Attempt Bench::attempt(const launch::JobCommand& job, const std::string& name,
                              std::optional<double> limit) {
  if (!limit || (time_limit && time_limit < limit)) limit = time_limit;
  const std::string log = create_new(folder / (name + ".log"));
  Attempt attempt{log, supervisor.run(job.words(recorder_for(name)), log, limit)};
  std::string& failure = attempt.outcome.failure;
  if (!failure.empty()) return attempt;
  try {
    Run run = measure(trace_of(name));
    if (launcher_mismatch(run))
      failure = "ran as several jobs of one rank, since its launcher does not match its MPI";
    else if (ended_early(run) || run.ranks.size() != run.job->ranks.size())
      failure = "did not finish on all ranks, or its hosts do not share the folder";
    else
      attempt.run = std::move(run);
  } catch (const formats::InputError& error) {
    failure = std::string("left no trace that can be read (") + error.what() + ")";
  }
  return attempt;
}

}  // namespace mpiwhy::experiments
