#pragma once

#include "analyzer/compare/excess.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::compare {

// A function's or call site's time for the mean rank, in both runs.
struct Mover {
  std::string name;
  double a = 0, b = 0;
};

struct Diff {
  Run a, b;
  bool identical = false;
  double delta = 0;   // seconds; positive if B is slower
  double change = 0;  // as a fraction of A
  CauseSeconds causes;
  std::vector<Finding> findings;
  std::vector<Mover> functions, call_sites;  // the largest changes first
  std::vector<Difference> differences;
  std::string verdict;
  std::vector<std::string> warnings;
};

Diff diff_of(Run a, Run b);

views::Sections rank_map_picture(const Run& a, const Run& b);

// It refers to `diff`.
views::Answer answer_for(const Diff& diff);

}  // namespace mpiwhy::compare
