#pragma once

#include <cstdint>
#include <map>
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

// Evidence of how MPI moves its messages. A loaded module proves nothing, so only what is in use counts.
// The TCP ports on which the launcher talks to this process.
std::set<int> launcher_ports();

void add_mapped_transports(std::set<std::string>& evidence);
void add_tcp_transports(std::set<std::string>& evidence, const std::set<int>& ports_to_ignore);

// Bits per second of the fastest physical link that is up; empty if none tells.
std::string fastest_link();

}  // namespace mpiwhy::interposer
