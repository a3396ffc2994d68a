#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string_view>

namespace mpiwhy::cli {

// A bar on standard error, shown only on a terminal and only once the work has taken a moment. It is wiped
// when it goes out of scope. Any thread may call it.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::string_view activity, double fraction_done);

 private:
  const std::optional<std::size_t> columns_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_drawing_;
  bool drawn_ = false;
};

}  // namespace mpiwhy::cli
