#pragma once

#include <vector>

#include "formats/journal/reader.hpp"

namespace mpiwhy::formats::convert {

// Counted queries have no times of their own. Those of one gap between two calls get a region for each site,
// one after another and as long as their estimate; or shorter, if the gap is.
class QueryRegions {
 public:
  bool empty() const { return waiting_.empty(); }
  // False if those that wait must be laid out first.
  bool takes(const journal::Entry& queries) const;
  void add(const journal::Entry& queries, journal::Ticks gap_begin);
  // As calls.
  std::vector<journal::Entry> lay_out(journal::Ticks gap_end);

 private:
  std::vector<journal::Entry> waiting_;
  journal::Ticks earliest_ = 0;
};

}  // namespace mpiwhy::formats::convert
