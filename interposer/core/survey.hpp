#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "formats/journal/header.hpp"

namespace mpiwhy::interposer {

// Follows the facts that change during a run. Make it on the main thread, after MPI_Init.
class Surveyor {
 public:
  Surveyor();

  void look_at_affinity();
  void look_at_proc();
  // Needs the application's descriptors, which the heartbeat's thread does not have.
  void look_at_connections();
  formats::journal::Survey findings() const;

 private:
  void find_cpu_quota();
  std::int64_t throttled_ns() const;

  int main_thread_;
  std::int64_t started_ns_;
  std::set<int> launcher_ports_;
  std::string limiting_cgroup_;
  std::int64_t throttled_at_start_ = 0;
  std::size_t most_busy_threads_ = 0;
  std::set<std::string> transports_;
  std::set<std::string> file_systems_;
  std::map<std::string_view, std::string> values_;
};

}  // namespace mpiwhy::interposer
