#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {

Explanation slow_collective(const Run& run, const SlowCollective& slow) {
  const std::string& function = run.job->functions[slow.function];
  const advice::Remedy usual = advice::usual_algorithms(*run.job);
  return {.evidence = fmt::format("{} of {} on {} takes {} a call, where moving its data needs {}.", function,
                                  phrases::size(slow.bytes), words::counted(slow.members, "rank"),
                                  words::seconds(slow.took), words::seconds(slow.needs)),
          .advice = usual.fix ? fmt::format("This run chose the algorithms itself: run it {}.", usual.text)
                              : fmt::format("MPI's algorithm for it suits this job badly, or its datatype or "
                                            "operation is costly. Try {}.",
                                            advice::other_algorithm(*run.job, function)),
          .fix = usual.fix};
}

}  // namespace mpiwhy::rules
