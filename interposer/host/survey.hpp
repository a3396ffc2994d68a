#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "formats/journal/header.hpp"
#include "interposer/host/facts.hpp"
#include "interposer/host/other_processes.hpp"
#include "interposer/host/transport.hpp"

namespace mpiwhy::interposer {

struct CpuTicks {
  std::int64_t busy = 0, idle = 0;
};

// Follows the facts that change during a run. Make it on the main thread, after MPI_Init.
class FactMonitor {
 public:
  explicit FactMonitor(bool speaks_for_host);

  // Takes the first reading of the host's counters, which may be slow.
  void start_counting();

  void look_at_affinity();
  void look_at_proc();
  void watch_other_processes() { other_processes_.watch(); }
  // Needs the application's descriptors, which the heartbeat's thread does not have.
  void look_at_connections();
  formats::journal::Survey findings() const;

 private:
  void look_at_usage();
  void look_at_cpus();
  void look_at_ports();
  void find_cpu_quota();
  std::int64_t throttled_ns() const;

  bool speaks_for_host_;
  int main_thread_;
  OtherProcesses other_processes_{main_thread_};
  std::int64_t started_ns_;
  std::set<int> launcher_ports_;
  rusage usage_at_start_{};
  std::map<std::size_t, CpuTicks> ticks_at_start_;
  std::optional<std::uint64_t> rdma_bytes_at_start_;
  std::string limiting_cgroup_;
  std::int64_t throttled_at_start_ = 0;
  std::size_t most_busy_threads_ = 0;
  CpuSet thread_cpus_{};
  std::set<std::string> transports_;
  std::set<std::string> file_systems_;
  std::map<std::string_view, std::string> values_;
};

}  // namespace mpiwhy::interposer
