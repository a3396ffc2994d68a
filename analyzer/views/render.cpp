#include "analyzer/views/render.hpp"

#include <cmath>

#include "analyzer/model/words.hpp"

namespace mpiwhy::views {

std::string title_of(const Finding& finding) {
  const std::string_view label = words_of(finding.cause).label;
  const auto reason = finding.reason();
  return reason ? fmt::format("{} ({})", label, row_of(*reason).label) : std::string(label);
}

std::string size_of(const Finding& finding, double total_seconds) {
  if (std::isnan(finding.seconds)) return "inferred";
  std::string size = words::seconds(finding.seconds);
  if (total_seconds != 0) size += ", " + words::percent(finding.seconds / total_seconds);
  if (finding.basis == Basis::assumed) return size + ", assumed and not measured";
  return finding.inferred ? size + ", inferred" : size;
}

}  // namespace mpiwhy::views
