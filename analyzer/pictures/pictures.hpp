#pragma once

// The pictures of each command's result, for Answer::pictures.

#include <vector>

#include "analyzer/compare/diff.hpp"
#include "analyzer/compare/scaling.hpp"
#include "analyzer/logs/diff.hpp"
#include "analyzer/predict/prediction.hpp"
#include "analyzer/report/report.hpp"
#include "analyzer/tables/scaling.hpp"

namespace mpiwhy::pictures {

using Sections = std::vector<views::Section>;

Sections of(const Report& report);
Sections of(const compare::Diff& diff);
Sections of(const compare::Scaling& scaling);
Sections of(const predict::Prediction& prediction);
Sections of(const std::vector<logs::CheckedLog>& logs);
Sections of(const logs::LogDiff& diff);
Sections of(const tables::Scaling& scaling);

}  // namespace mpiwhy::pictures
