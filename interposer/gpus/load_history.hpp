#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace mpiwhy::gpus {

// How busy a GPU was in each of some equal slices of time, which grow with the run.
class LoadHistory {
 public:
  using Duration = std::chrono::milliseconds;

  // Both are since the history's start.
  void add(Duration from, Duration to, unsigned percent) {
    while (to > slice_ * most_slices) merge_pairs();
    for (auto index = from / slice_; index * slice_ < to; ++index) {
      slices_.resize(std::max<std::size_t>(slices_.size(), index + 1));
      const Duration seen = std::min(to, (index + 1) * slice_) - std::max(from, index * slice_);
      slices_[index].seen += seen;
      slices_[index].percent_time += seen * std::min(percent, 100U);
    }
  }

  // A slice's length and the percents, as archive::property::gpus has them.
  std::string text() const {
    std::string percents;
    for (const auto& [seen, percent_time] : slices_)
      percents += ',' + (seen > Duration{} ? std::to_string((percent_time + seen / 2) / seen) : "-");
    return std::to_string(slice_.count()) + ' ' + (percents.empty() ? "-" : percents.substr(1));
  }

 private:
  static constexpr Duration::rep most_slices = 64;
  struct Slice {
    Duration seen{}, percent_time{};
  };

  void merge_pairs() {
    std::vector<Slice> merged((slices_.size() + 1) / 2);
    for (std::size_t i = 0; i < slices_.size(); ++i) {
      merged[i / 2].seen += slices_[i].seen;
      merged[i / 2].percent_time += slices_[i].percent_time;
    }
    slices_ = std::move(merged);
    slice_ *= 2;
  }

  Duration slice_{200};
  std::vector<Slice> slices_;
};

}  // namespace mpiwhy::gpus
