#pragma once

#include "analyzer/compare/excess.hpp"
#include "analyzer/compare/same_work.hpp"
#include "analyzer/model/repeats.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy::compare {

// A function's or call site's time for the mean rank, in both runs.
struct Mover {
  std::string name;
  double a = 0, b = 0;
  std::string library;  // of code outside MPI
};

struct Diff {
  Run a, b;
  bool identical = false;
  WorkDifference other_work;
  RepeatTimes repeats;
  double delta = 0;             // seconds; positive if B is slower
  double change = 0;            // as a fraction of A
  Time launch_a{}, launch_b{};  // counted in the change only if one of them is long
  CauseSeconds causes;
  std::vector<Finding> findings;
  std::vector<Mover> functions, call_sites, code;  // the largest changes first
  PlaceShares places;  // that are longer in the slower run; their seconds are B's less A's
  std::vector<Difference> differences;
  std::string verdict;
  std::vector<std::string> warnings;

  bool is_comparable() const;
};

Diff diff_of(std::vector<Run> a, std::vector<Run> b, const WorkRules& rules = {});

views::Sections rank_map_picture(const Run& a, const Run& b);

// It refers to `diff`.
views::Answer answer_for(const Diff& diff);

}  // namespace mpiwhy::compare
