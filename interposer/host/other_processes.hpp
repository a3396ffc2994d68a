#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/folder/process_status.hpp"
#include "interposer/host/facts.hpp"

namespace mpiwhy::interposer {

// Finds the processes outside the job that have the main thread's CPUs while it waits for them. A process is
// charged the CPU time that it gained between two looks, if it is on one of those CPUs at the second.
class OtherProcesses {
 public:
  explicit OtherProcesses(int main_thread) : main_thread_(main_thread) {}

  // On a thread of ours, as often as it wakes. Mostly this does nothing, or reads one small file.
  void watch();
  // As formats/archive/names.hpp has it.
  std::string listed() const;

 private:
  using Status = formats::folder::ProcessStatus;
  struct Seen {
    int id;
    std::uint64_t started, cpu_ticks;
  };
  struct Reading {
    std::int64_t time_ns = 0, waited_ns = 0;
  };

  // The thread has waited for that long since each was last done. The first returns what it has charged.
  std::int64_t follow_suspects(std::int64_t waited_ns);
  void look_at_all(std::int64_t waited_ns);
  std::uint64_t gained_ticks(const Status& process) const;
  bool belongs_to_job(Status process);
  std::int64_t charge(const Status& process, std::uint64_t ticks, std::int64_t waited_ns);

  int main_thread_;
  std::optional<Reading> checked_;
  Reading looked_;
  std::int64_t allowance_ns_ = 0;  // of CPU time, for further looks
  // A look covers a limited number of processes, from this id on.
  int first_id_ = 0;
  bool is_second_look_ = false;
  std::vector<Seen> seen_;      // by id
  std::vector<Seen> suspects_;  // found on the thread's CPUs, and cheap to read again at each check
  CpuSet cpus_{};
  std::optional<Status> self_, daemon_;
  std::map<std::string, std::int64_t> ns_by_name_;
};

}  // namespace mpiwhy::interposer
