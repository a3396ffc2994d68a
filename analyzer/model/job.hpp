#pragma once

// What ran, where and how. What the trace does not say stays empty.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "formats/base/call_paths.hpp"
#include "formats/base/units.hpp"

namespace mpiwhy {

enum class LauncherKind : std::uint8_t { unknown, srun, open_mpi, hydra };
enum class MpiFamily : std::uint8_t { unknown, open_mpi, mpich, intel, mvapich };
enum class Ending : std::uint8_t { unknown, aborted, finalized, killed, unfinalized };
enum class Stop : std::uint8_t { none, max_size, write_error };  // of a timeline, before its rank

struct Host {
  std::string name;
  std::uint32_t machine = 0;  // hosts that share a kernel share its CPUs
  std::optional<std::uint32_t> cpus, cores;
  std::optional<std::string> cpu_model;
  std::optional<double> memory_bytes, link_bytes_per_second;
};

struct Binding {
  std::string text;                 // "0-3,8"
  std::vector<std::uint32_t> cpus;  // sorted
};

// What a process was seen to use.
struct Transports {
  bool shared_memory = false, tcp_within_host = false, tcp_between_hosts = false, rdma = false;
  std::string text;
};

struct Process {
  std::uint32_t host = 0;
  // Ranks with the same binding share it. Runtimes rebind after MPI_Init, so the last one seen counts.
  std::shared_ptr<const Binding> binding, binding_at_init;
  std::optional<double> cpu_quota;
  Time throttled{};  // by that quota
  std::uint32_t busy_threads = 1;
  std::optional<std::string> file_systems;
  Transports transports;
  Ending ending{};
  Stop stop{};
  Time untraced{};  // from the stop to the rank's end
  std::optional<Time> recorder_cost;
  Time storage_wait{};  // of the recorder, for the trace folder
};

struct FunctionFigures {
  std::uint64_t calls = 0, sent = 0, received = 0;
  Time time{};
  void add(const FunctionFigures& part) {
    *this = {calls + part.calls, sent + part.sent, received + part.received, time + part.time};
  }
};

struct Job {
  bool recorded_by_mpiwhy = false;
  std::string program, arguments, launcher_name, mpi_library;
  LauncherKind launcher{};
  MpiFamily mpi{};
  std::uint32_t launched_ranks = 0;             // if they are not those that MPI saw
  std::map<std::string, std::string> settings;  // the first value that any rank had
  std::vector<Host> hosts;
  bool hosts_known = true;  // if not, all ranks are on one unnamed host
  std::vector<Process> ranks;

  std::vector<std::string> functions;  // MPI's, by their C names, sorted
  CallPaths paths;
  std::set<std::string> unmodelled_functions;             // their communication is only timed
  std::map<std::string, FunctionFigures> untraced_calls;  // after the timelines' ends, summed over ranks
  std::vector<std::string> missing_sample_fields;
  std::uint64_t duplicate_definitions = 0, unknown_records = 0;  // apart from the events

  const Host& host_of(Rank rank) const { return hosts[ranks[rank].host]; }
  std::optional<std::uint32_t> known_hosts() const {
    return hosts_known ? std::optional(hosts.size()) : std::nullopt;
  }
  std::size_t ranks_per_host() const { return (ranks.size() + hosts.size() - 1) / hosts.size(); }
  bool uses_tcp_between_hosts() const {
    return std::ranges::any_of(ranks, [](const Process& rank) {
      return rank.transports.tcp_between_hosts && !rank.transports.rdma;
    });
  }
};

}  // namespace mpiwhy
