#pragma once

#include <optional>

#include "formats/journal/items.hpp"

namespace mpiwhy::interposer {

// A second perf event on a thread, which samples it quickly and is nearly always off. So are the hardware
// counters, which the application may want for itself.
class Bursts {
 public:
  // The samples go to the buffer of the event `output`.
  Bursts(int thread, int output);
  Bursts(const Bursts&) = delete;
  Bursts& operator=(const Bursts&) = delete;
  ~Bursts();

  std::optional<formats::journal::HardwareCounts> take(bool counts);

 private:
  void open_counters();
  std::optional<formats::journal::HardwareCounts> read_counters(std::int64_t begin_ns);

  int thread_;
  int event_;
  int instructions_ = -1, cache_misses_ = -1;
  bool has_tried_counters_ = false;
  formats::journal::HardwareCounts totals_{};
};

}  // namespace mpiwhy::interposer
