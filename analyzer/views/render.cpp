#include "analyzer/views/render.hpp"

#include <cmath>

#include "analyzer/model/words.hpp"

namespace mpiwhy::views {

std::string title_of(const Finding& finding) {
  if (!finding.heading.empty()) return finding.heading;
  const std::string_view label = words_of(finding.cause).label;
  const auto reason = finding.reason();
  if (!reason) return std::string(label);
  const bool only_reason_is_assumed =
      finding.parts[0].basis == Basis::assumed && finding.basis != Basis::assumed;
  return fmt::format("{} ({}{})", label, only_reason_is_assumed ? "presumably " : "", row_of(*reason).label);
}

std::string size_of(const Finding& finding, double total_seconds) {
  if (std::isnan(finding.seconds)) return "inferred";
  std::string size = words::seconds(finding.seconds);
  if (total_seconds != 0) size += ", " + words::percent(finding.seconds / total_seconds);
  if (finding.basis == Basis::assumed) return size + ", assumed and not measured";
  return finding.inferred ? size + ", inferred" : size;
}

}  // namespace mpiwhy::views
