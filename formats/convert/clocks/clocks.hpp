#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "formats/convert/clocks/bounds_fit.hpp"
#include "formats/convert/summary.hpp"

namespace mpiwhy::formats::convert {

struct ClockOffset {
  Ticks time;
  std::int64_t offset;
};

// Puts all ranks on the first one's clock. The recorder sends no message of its own: hosts that read the same
// counter need no correction, and the others are aligned by their wall clocks and the application's messages.
class Clocks {
 public:
  // Returns the id of the rank's clock. Takes the summary's marks.
  Id add(RankSummary& summary);
  void align();

  // The rest is valid after align().
  const std::vector<ClockOffset>& offsets(Id clock) const { return clocks_[clock].offsets; }
  std::uint64_t ticks_per_second() const;
  Ticks begin() const { return begin_; }
  Ticks end() const { return end_; }
  std::uint64_t realtime_at_begin() const;
  double largest_correction_ns() const { return largest_correction_ns_; }

 private:
  struct SharedClock {
    RankClock span;  // over all its ranks
    std::vector<Mark> marks;
    std::vector<ClockOffset> offsets;
    bool aligned = false;
  };
  struct Aligned {
    double last_cause;
    double first_effect;
  };

  double by_wall_clock(const SharedClock& clock, Ticks time) const;
  ClockBounds bounds_of(const SharedClock& clock) const;
  std::vector<double> guesses_for(const SharedClock& clock) const;
  void settle(SharedClock& clock, const Curve& curve);

  std::vector<SharedClock> clocks_;
  std::map<std::pair<std::string, std::uint64_t>, Id> by_host_;
  std::unordered_map<std::uint64_t, Id> by_identity_;
  std::unordered_map<std::uint64_t, Aligned> aligned_marks_;
  Ticks begin_ = ~Ticks{0};
  Ticks end_ = 0;
  double largest_correction_ns_ = 0;
};

}  // namespace mpiwhy::formats::convert
