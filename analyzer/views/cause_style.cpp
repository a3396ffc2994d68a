#include "analyzer/views/cause_style.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/values/words.hpp"

namespace mpiwhy::views {

std::string title_of(const Finding& finding) {
  std::string title(style_of(finding.cause).label);
  if (!finding.reason) return title;
  if (finding.reason == "mpi_init") return title + " (MPI_Init)";
  if (finding.reason == "before_init") return title + " (before MPI_Init)";
  if (finding.reason == "file_io") return title + " (file I/O)";
  if (finding.reason == "tcp_within_host") return title + " (TCP within a host)";
  std::string reason = *finding.reason;
  std::ranges::replace(reason, '_', ' ');
  return title + " (" + reason + ")";
}

std::string size_of(const Finding& finding, double total_seconds) {
  if (std::isnan(finding.seconds)) return "inferred";
  std::string size = words::seconds(finding.seconds);
  if (total_seconds != 0) size += ", " + words::percent(finding.seconds / total_seconds);
  return finding.inferred ? size + ", inferred" : size;
}

}  // namespace mpiwhy::views
