#pragma once

// What ran, where and how. What the trace does not say stays empty.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "analyzer/model/code.hpp"
#include "analyzer/model/figures.hpp"
#include "analyzer/model/files.hpp"

namespace mpiwhy {

enum class LauncherKind : std::uint8_t { unknown, srun, open_mpi, hydra };
enum class MpiFamily : std::uint8_t { unknown, open_mpi, mpich, intel, mvapich };
enum class Ending : std::uint8_t { unknown, aborted, finalized, killed, unfinalized };
enum class Stop : std::uint8_t {
  none,
  max_size,
  write_error,
  disk_space,
  sandbox
};  // of a timeline, before its rank

enum class Sampling : std::uint8_t { none, perf, perf_user, timer };  // of the code

struct Binding {
  std::string text;                 // "0-3,8"
  std::vector<std::uint32_t> cpus;  // sorted
};

struct RdmaPort {
  std::string name;
  double bytes_per_second = 0;  // 0 if unknown
  bool is_infiniband = false;   // or Omni-Path
};

struct Host {
  std::string name;
  std::uint32_t machine = 0;  // hosts that share a kernel share its CPUs
  std::optional<std::uint32_t> cpus, cores;
  std::optional<std::string> cpu_model;
  std::optional<double> memory_bytes, link_bytes_per_second;
  double page_bytes = 4096;
  std::optional<Time> page_fault;           // what the kernel needs here to hand out a page and take it back
  std::optional<RdmaPort> rdma_port;        // the best active one
  std::optional<std::uint64_t> rdma_bytes;  // of all jobs on the host
  // By CPU. A core, a socket and a NUMA node are known by their first CPU.
  std::map<std::uint32_t, std::uint32_t> core_of_hyper_thread, socket_of, numa_node_of;
  std::map<std::uint32_t, double> load_of;  // the share of the run for which it was busy, to a tenth
  std::shared_ptr<const Binding> cpuset;    // the job's part of the host

  // Ethernet cards of up to 25 Gbit/s show an RDMA port even where they only serve for management.
  bool has_fast_port() const {
    constexpr double slowest_ethernet_fabric = 40e9 / 8;
    return rdma_port && (rdma_port->is_infiniband || rdma_port->bytes_per_second >= slowest_ethernet_fabric);
  }
  std::uint32_t core_of(std::uint32_t cpu) const {
    const auto found = core_of_hyper_thread.find(cpu);
    return found == core_of_hyper_thread.end() ? cpu : found->second;
  }
  std::set<std::uint32_t> cores_under(const Binding& binding) const {
    std::set<std::uint32_t> found;
    for (const std::uint32_t cpu : binding.cpus) found.insert(core_of(cpu));
    return found;
  }
  std::optional<std::uint32_t> cpus_for_job() const { return cpuset ? cpuset->cpus.size() : cpus; }
  std::optional<std::uint32_t> cores_for_job() const { return cpuset ? cores_under(*cpuset).size() : cores; }
};

// What a process was seen to use.
struct Transports {
  bool shared_memory = false, tcp_within_host = false, tcp_between_hosts = false, rdma = false;
  std::string text;
  std::optional<std::uint64_t> tcp_local_bytes, tcp_remote_bytes;  // sent and received
};

// Where a rank's uneven and neighbourhood collectives sent to, or received from.
struct CollectivePeers {
  std::vector<std::pair<Rank, std::uint64_t>> listed;  // with their bytes
  std::uint64_t spread = 0;                            // over too many to list
};

struct FunctionFigures {
  std::uint64_t calls = 0, sent = 0, received = 0;
  Time time{};

  void add(const FunctionFigures& part) {
    *this = {calls + part.calls, sent + part.sent, received + part.received, time + part.time};
  }
};

// One outside the job that ran on a rank's CPUs while the rank waited for them.
struct SeenProcess {
  std::string name;  // of its command
  Time ran{};        // at least
};

struct Process {
  std::uint32_t host = 0;
  bool is_missing = false;  // from a partial trace; then `host` means nothing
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
  std::uint64_t untraced_calls = 0;
  std::optional<Time> recorder_cost;
  std::optional<double> recorder_call_ns;  // of that, for each recorded call
  Time storage_wait{};                     // of the recorder, for the trace folder
  Sampling sampling{};
  bool has_unsampled_threads = false;
  std::optional<Time> since_launch;  // at the rank's start
  std::optional<Time> system_time;
  std::optional<std::uint64_t> page_faults, peak_memory_bytes;
  std::shared_ptr<const Binding> reach;  // the CPUs of all its threads
  // A CPU or a physical core that several ranks may use is divided among them.
  std::optional<double> cpu_share, core_share;
  CollectivePeers sends_to, receives_from;
  std::optional<FunctionFigures> totals;          // of all its calls, in a long recording
  std::optional<double> memory_bytes_per_second;  // that one of its threads could read during the run
  std::optional<double> cache_bytes;              // its part of the host's
  std::vector<SeenFile> files;
  std::vector<SeenGpu> gpus;
  std::vector<SeenProcess> other_processes;  // most first
};

struct Arguments {
  std::string shown;  // joined by spaces, with *** for what may be a secret
  // Releases up to 0.2.0 recorded nearly all. This is for comparing only.
  std::optional<std::vector<std::string>> unscreened;
};

struct Job {
  bool recorded_by_mpiwhy = false;
  std::string program, launcher_name, mpi_library;
  Arguments arguments;
  LauncherKind launcher{};
  MpiFamily mpi{};
  std::uint32_t launched_ranks = 0;             // if they are not those that MPI saw
  std::map<std::string, std::string> settings;  // the first value that any rank had
  std::vector<Host> hosts;
  bool hosts_known = true;  // if not, all ranks are on one unnamed host
  std::vector<Process> ranks;
  std::optional<double> cpus_given;
  bool uses_gpus = false;  // or may, by any sign of it

  std::vector<std::string> functions;  // MPI's, by their C names, sorted
  CallPaths paths;
  std::vector<KnownFrame> known;                          // by place
  std::vector<Charge> charges;                            // by path, if the code was sampled or has regions
  std::map<std::string, std::string> libraries;           // build ids by path, of all ranks
  std::optional<std::string> tuned_blas;                  // on the hosts, where the job uses a reference one
  std::set<std::string> unmodelled_functions;             // their communication is only timed
  std::map<std::string, FunctionFigures> untraced_calls;  // after the timelines' ends, summed over ranks
  bool is_long = false;                                   // recorded so
  std::vector<SiteFigures> site_totals;                   // then of all calls
  bool is_thinned = false;                                // it became so as it outgrew its size
  std::vector<std::string> missing_sample_fields;
  std::uint64_t duplicate_definitions = 0, unknown_records = 0;  // apart from the events

  std::optional<std::string> setting(const std::string& name) const {
    const auto found = settings.find(name);
    return found == settings.end() ? std::nullopt : std::optional(found->second);
  }
  const Host& host_of(Rank rank) const { return hosts[ranks[rank].host]; }
  bool has_hosts_of(Rank a, Rank b) const { return !ranks[a].is_missing && !ranks[b].is_missing; }
  std::optional<std::uint32_t> known_hosts() const {
    return hosts_known ? std::optional(hosts.size()) : std::nullopt;
  }
  std::size_t ranks_per_host() const { return (ranks.size() + hosts.size() - 1) / hosts.size(); }
};

}  // namespace mpiwhy
