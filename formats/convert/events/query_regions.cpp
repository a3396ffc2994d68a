#include "formats/convert/events/query_regions.hpp"

#include <algorithm>
#include <utility>

namespace mpiwhy::formats::convert {

using journal::Entry;

bool QueryRegions::takes(const Entry& queries) const {
  constexpr std::size_t most_sites = 64;
  return !queries.sample_at_enter && waiting_.size() < most_sites &&
         std::ranges::count(waiting_, queries.site, &Entry::site) == 0;
}

void QueryRegions::add(const Entry& queries, journal::Ticks gap_begin) {
  // A sample must keep its time.
  if (empty()) earliest_ = queries.sample_at_enter ? queries.enter : std::min(gap_begin, queries.enter);
  if (queries.folded_calls != 0) waiting_.push_back(queries);
}

std::vector<Entry> QueryRegions::lay_out(journal::Ticks gap_end) {
  gap_end = std::max(gap_end, waiting_.back().enter);
  double wanted = 0;
  for (const Entry& region : waiting_) wanted += static_cast<double>(region.folded_ticks);
  const double share = std::min(static_cast<double>(gap_end - earliest_) / std::max(wanted, 1.0), 1.0);
  const auto length = std::min(static_cast<journal::Ticks>(share * wanted), gap_end - earliest_);
  journal::Ticks reached = std::min(waiting_.front().enter, gap_end - length);
  for (Entry& region : waiting_) {
    region.type = Entry::Type::call;
    region.enter = reached;
    reached += static_cast<journal::Ticks>(share * static_cast<double>(region.folded_ticks));
    region.leave = reached = std::min(reached, gap_end);
  }
  return std::exchange(waiting_, {});
}

}  // namespace mpiwhy::formats::convert
