#pragma once

// How ranks share the rows of a picture: ordered by host, and merged as far as the job's size demands.

#include <string>
#include <vector>

#include "analyzer/model/run.hpp"
#include "analyzer/views/picture.hpp"

namespace mpiwhy::pictures {

struct RankRow {
  std::vector<const RankFigures*> ranks;  // never empty
  std::uint32_t host = 0;                 // the first rank's
  std::string label;                      // for an axis
  std::string name;                       // for a tip
};

struct RankRows {
  std::vector<RankRow> rows;
  bool are_whole_hosts = false;
  std::string unit;  // "one rank", "one host", "up to 4 ranks"

  bool starts_host(std::size_t row) const { return row == 0 || rows[row].host != rows[row - 1].host; }
};

// By host: short, and without the beginning and the end that all names share.
std::vector<std::string> host_labels(const Job& job);

RankRows rank_rows(const Run& run);

// So that a picture of any number of rows is readable and fits a screen.
double row_height(std::size_t rows);

// Only every nth row has room for a label.
std::size_t label_stride(double row_height);

}  // namespace mpiwhy::pictures
