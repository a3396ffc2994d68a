#pragma once

#include <map>

#include "analyzer/model/hang.hpp"
#include "analyzer/model/run.hpp"
#include "analyzer/views/answer.hpp"

namespace mpiwhy {

// Whether the run's rates fit a link of the given speed.
struct LinkCheck {
  double limit = 0;                // bytes per second, one direction
  std::optional<double> achieved;  // between hosts
  bool one_host = false;
  bool exceeds = false;
  std::string explanation;
};

struct Report {
  Run run;
  std::string verdict;
  PlaceShares places;
  std::vector<Finding> findings;
  std::vector<std::string> warnings;
  std::map<std::string, FunctionFigures> functions;
  std::vector<FunctionSpread> code;
  std::optional<double> init_mean, init_max;
  double compute = 0, communication = 0;
  std::optional<double> ratio;
  std::optional<LinkCheck> link_check;
  std::optional<Hang> hang;
};

// The few for the first screen.
PlaceShares first_places(const PlaceShares& places);

// `link` is in bytes per second.
Report make_report(Run run, std::optional<double> link = std::nullopt);

// It refers to `report`.
views::Answer answer_of(const Report& report);

views::Json report_json(const Report& report);
views::Document report_document(const Report& report);

}  // namespace mpiwhy
