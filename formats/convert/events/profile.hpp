#pragma once

#include "formats/base/inspection.hpp"
#include "formats/convert/events/event_file.hpp"
#include "formats/convert/symbols/rank_paths.hpp"

namespace mpiwhy::formats::convert {

// A rank's journal of samples, unwound and in the order of time.
class Profile {
 public:
  // Throws InputError if the file has no usable header.
  Profile(const std::string& file, RankPaths& paths);

  // Has those from `begin` on put among the main thread's events.
  void interleave_with(EventFile& events, Ticks begin);

  const journal::Header& header() const { return words_.header(); }
  // What the application's threads spent in the recorder; 0 if too few samples fell there to tell.
  std::uint64_t recorder_ns() const;
  journal::Properties properties;
  std::uint64_t unknown_items = 0;
  bool damaged = false;

 private:
  struct Sample {
    Ticks time;
    std::uint64_t ns;
    Id path;
    std::uint32_t thread : 24;
    std::uint32_t doing : 8;
    Inspection inspection;
  };

  bool read_item(std::vector<journal::Word>& item);

  journal::WordStream words_;
  std::vector<Sample> samples_;
  std::uint64_t recorder_samples_ = 0, recorder_ns_ = 0;
};

}  // namespace mpiwhy::formats::convert
