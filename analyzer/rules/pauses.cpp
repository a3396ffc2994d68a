#include "analyzer/rules/rules.hpp"
#include "analyzer/wording/phrases.hpp"

namespace mpiwhy::rules {

Explanations untraced(const Run& run) {
  Explanation found;
  for (const RankFigures& rank : run.ranks) {
    if (rank.paused > Time{}) found.ranks.push_back(rank.rank);
  }
  if (found.ranks.empty()) return {};
  found.evidence = fmt::format(
      "The program paused the recording on {}, for up to {}. The trace cannot tell what it did then.",
      words::ranks(found.ranks), phrases::time(run.most(&RankFigures::paused)));
  found.advice = "To see that part too, record a run in which the program does not call MPI_Pcontrol(0).";
  return {found};
}

}  // namespace mpiwhy::rules
