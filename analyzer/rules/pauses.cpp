#include "analyzer/rules/rules.hpp"

namespace mpiwhy::rules {

Explanations pauses(const Run& run, double unexplained) {
  Explanation found{.seconds = unexplained, .evidence = evidence::Paused{run.most(&RankFigures::paused)}};
  for (const RankFigures& rank : run.ranks) {
    if (rank.paused > Time{}) found.ranks.push_back(rank.rank);
  }
  if (found.ranks.empty()) return {};
  return {found};
}

}  // namespace mpiwhy::rules
