#pragma once

#include "formats/convert/numbering.hpp"

namespace mpiwhy::formats::convert {

// Numbers a rank's modules, named places and paths, and adds each to its summary once.
class RankPaths {
 public:
  explicit RankPaths(RankSummary& summary) : summary_(summary) {}

  Id module(const journal::Module& module);
  journal::Frame frame_for(const Place& place);
  // no_id if there are no frames.
  Id path(const std::vector<journal::Frame>& frames);
  // `modules` are those of the site's journal.
  Id path(const journal::Site& site, const std::vector<journal::Module>& modules);

 private:
  RankSummary& summary_;
  Numbering<std::string> modules_;
  Numbering<Place> places_;
  Numbering<std::vector<journal::Frame>> paths_;
};

}  // namespace mpiwhy::formats::convert
