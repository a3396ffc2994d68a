#pragma once

// The pictures of each command's result, for Answer::pictures.

#include <vector>

#include "analyzer/logs/diff.hpp"
#include "analyzer/tables/scaling.hpp"

namespace mpiwhy::pictures {

using Sections = std::vector<views::Section>;

Sections of(const std::vector<logs::CheckedLog>& logs);
Sections of(const logs::LogDiff& diff);
Sections of(const tables::Scaling& scaling);

}  // namespace mpiwhy::pictures
