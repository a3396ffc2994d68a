#pragma once

// The figures that show each reason, or show why there is none. Rules fill them in, and `wording` has a
// sentence for each.

#include <variant>

#include "analyzer/model/fabric.hpp"
#include "analyzer/model/job.hpp"

namespace mpiwhy::evidence {

// What no rule has claimed.
struct Remainder {};

// Start and end

struct LateRank {
  Time late{};
  Time process_start{}, before_init{};  // of the last rank: since the run's start, and since its own
};
struct BeforeInit {
  Time before{}, inside{};
};
struct SlowInit {
  struct Library {
    CodeShare entry;                   // with the seconds that it computed, or else slept
    std::optional<Place> system_call;  // if it mostly slept
  };
  Time inside{}, longest{};
  Rank slowest = 0;
  std::optional<Library> library;  // that has most samples
};
struct SlowLauncher {
  Time launch{};
};
struct SlowFinalize {
  Time longest{};
  Rank last = 0;
};
struct Paused {
  Time longest{};
};

// Waiting for a CPU

// The ranks that compete with one that waited.
struct Contenders {
  Rank rank = 0;
  std::vector<std::uint32_t> cpus;  // the fullest binding that it overlaps; empty if unknown
  std::vector<Rank> confined;       // to those CPUs
  std::size_t threads = 0;          // of the confined ranks
  std::size_t machine_ranks = 0;    // on all hosts that share its kernel
  bool is_one_host = true;          // its machine
  bool was_bound_again = false;     // after MPI_Init

  std::size_t threads_each() const {
    return confined.empty() ? 1 : std::max<std::size_t>((threads + confined.size() - 1) / confined.size(), 1);
  }
};
struct SharedCore : Contenders {};
struct TooManyThreads : Contenders {};
struct UnknownCpuWait : Contenders {};
struct Oversubscribed : Contenders {
  std::vector<Rank> ranks;  // of the machine
  std::uint32_t usable_cpus = 0, cores = 0;
};
struct Quota : Contenders {
  double allowed_cpus = 0;
};
struct OtherProcess : Contenders {
  bool is_off_run_queue = false;
  std::size_t idle_cpus = 0;           // of the job's others
  std::vector<SeenProcess> processes;  // that took a notable part of the wait
};

// Sleep and files

struct SleepPlace {
  Place system_call;
  bool has_other_files = false;
  CodeShare caller;
};
struct FileSleep {
  Time longest{};
  Rank rank = 0;
  std::uint64_t bytes = 0;
  std::optional<SleepPlace> place;
};
struct OtherSleep {
  Time longest{};
  std::optional<SleepPlace> place;
};
struct UnknownSleep {
  Time longest{};
};
struct SmallRequests {
  std::uint64_t calls = 0, bytes = 0;
};
struct OtherFileCalls {};
struct Flushes {
  std::uint64_t calls = 0, bytes = 0;  // of MPI's file calls; 0 for the program's own
};

// Communication

struct Bandwidth {
  std::uint64_t bytes = 0;  // over the busiest link
  double rate = 0;
  std::uint64_t bytes_crossing = 0, bytes_with_map = 0;  // of messages: now, and with the map that is offered
};
struct Latency {};
struct SlowLink {
  std::vector<std::uint32_t> hosts;
  double rate = 0, usual_rate = 0;
  bool may_be_one = false;  // of those hosts
};
struct Congestion {
  SharedLimit limit;
  double usual_rate = 0;
};
struct TcpFallback {
  std::uint64_t tcp_bytes = 0;
};
struct BelowNominal {
  double rate = 0;
  bool may_be_algorithm = false, over_tcp = false;
};
struct UnknownTransfers {};
struct SlowAlgorithm : SlowCollective {
  bool needs_is_bound = false;
};
struct TcpWithinHost {
  std::uint64_t tcp_bytes = 0;  // 0 if they were not counted
};
struct LargeMessages {};
struct SmallMessages {};
struct ForcedAlgorithm {
  std::uint16_t function = 0;  // of those with one, that took longest
};
struct CostlyCalls {};
struct UnknownHosts {};
struct UnknownTransport {};

// How the program uses MPI

struct Packing {
  bool is_for_files = false;
};
struct LongQueues {
  Time per_message{};
};
struct RootTraffic {
  Rank root = 0;
  std::uint64_t bytes = 0;
  bool sends = false;  // more than it receives
};
struct NoProgress {
  bool is_one_sided = false;
};
struct ManyCalls {
  enum class Kind : std::uint8_t {
    messages,
    tasks,
    collectives,
    one_sided,
    queries,
    polls,
    set_up,
    other
  } kind{};
  std::uint16_t function = 0;
  std::uint64_t calls = 0, bytes = 0;
  bool pickles = false;
};

// Taking turns

struct OneAtATime {};
struct Pipeline {};
struct MovingImbalance {
  enum class Over : std::uint8_t { run, parts_of_a_step, steps } moves_over{};
};
struct Noise {};
struct UnknownTurns {};

// Uneven computing

struct Unevenness {
  Rank busiest = 0, idlest = 0;
  Time most{}, mean{}, least{};
};
struct MoreWork : Unevenness {
  bool may_be_slower_core = false;
};
struct SerialStage {
  Rank rank = 0;
  Time alone{};
};
struct UnevenCores {};
struct SlowHost : Unevenness {
  std::vector<std::uint32_t> hosts;
  bool has_other_cpu = false;  // than the idlest rank's
};
struct WorkOrHardware : Unevenness {
  enum class Doubt : std::uint8_t { no_samples, unlike_cores, one_rank_a_host, gpus } doubt{};
};
struct HyperThreads {
  std::uint32_t cores = 0;               // that the first such host has for the job
  std::optional<Unevenness> unevenness;  // if other ranks have a core to themselves
};

// The kernel's work or a library's, on the rank that had most of it

struct Overhead {
  Rank rank = 0;
  Time time{}, outside_mpi{};
};
struct PageFaults : Overhead {
  std::uint64_t faults = 0;
  std::optional<std::uint64_t> peak_bytes;
  double share_of_first_touches = 0;
};
struct SystemCalls : Overhead {
  std::uint64_t io_calls = 0, io_bytes = 0;  // 0 if they are too few to matter
};
struct FileWork : Overhead {
  Time converting_text{}, moving_data{};
  std::uint64_t written_bytes = 0, read_bytes = 0;  // of the job
};
struct Pickling : Overhead {};
struct Allocation : Overhead {};
struct BadBuild : Overhead {
  Waste kind{};
  std::string file;  // of the program or library
};
struct Denormals : Overhead {};
struct ReferenceLibrary : Overhead {
  std::string file;
};
// The mean rank's part of what only some ranks have.
struct RaisesMean {};

// Of the mean rank's loops with that limit.
struct MemoryBound {
  double working_set_bytes = 0, cache_bytes = 0;
  double bytes_per_second = 0;
};

// Unused cores

struct IdleCores {
  Rank rank = 0;
  std::uint32_t cores = 0, threads = 0;
  Time in_regions{}, computing{};

  bool is_threaded() const { return 2 * in_regions > computing; }
};
struct SerialSection {
  std::uint32_t threads = 0;
  Time alone{}, computing{};
};

// GPUs

// Of the rank that lost most.
struct GpuLoss {
  Rank rank = 0;
  Time time{};
  GpuFigures gpu;
};
struct GpuIdle : GpuLoss {};
struct GpuCopies : GpuLoss {};
struct GpuShared {
  Gpu gpu;                            // the fullest of its host
  std::vector<std::uint32_t> usable;  // the indices of that host's used and idle ones
  std::size_t idle = 0, ranks_each = 0;
  bool has_unlike_gpus = false;
};
struct GpuTurns {};

// More computing than in another run

struct LayoutTime {
  std::string layout;
  double computing = 0;
};
// The base run's computing, alone and with copies of it beside it.
struct Copies {
  std::string layout;
  std::size_t count = 0;
  double alone = 0, side_by_side = 0;
};
// Of each rank, in the loops that stream through memory.
struct StreamRates {
  std::string base_layout;
  double in_base = 0, in_run = 0;
};
struct FullHosts {
  std::variant<LayoutTime, Copies, StreamRates> shown_by;  // the first is of the same ranks on more hosts
  double worth = 0;                // a host does as much computing as so many ranks would at full speed
  std::size_t ranks_per_host = 0;  // to advise
};
// Loops that the core limits take as long as in the base run, or others move as many bytes.
struct SameWorkEach {
  std::string base_layout;
  double in_base = 0, in_run = 0;
  bool streams = false;
};
struct ReplicatedWork {
  // The first where the hosts are no fuller; the second is of the same ranks on another number of hosts.
  std::variant<std::monostate, LayoutTime, Copies, SameWorkEach> shown_by;
};
struct SlowerCode {
  enum class Lead : std::uint8_t { none, more_cores, library, program, arguments, masked_arguments } lead{};
  std::string file;  // of the library or program
  CodeKind kind{};   // that grew most
  double kind_seconds = 0;
};
struct UnknownComputing {
  enum class Doubt : std::uint8_t {
    no_samples,
    more_traffic,
    work_or_cores,
    work_or_full_hosts,
    work_or_larger_copies,
    not_full_hosts,
    within_noise,
    gpus
  } doubt{};
  std::size_t ranks_per_host = 0;  // of the base
};

// No reason of its own: it goes with those of the communication.
struct OtherTraffic {
  bool in_bytes = false;  // or else in calls
  std::uint64_t own = 0, other = 0;
};

using Any =
    std::variant<Remainder, LateRank, BeforeInit, SlowInit, SlowLauncher, SlowFinalize, Paused, SharedCore,
                 TooManyThreads, UnknownCpuWait, Oversubscribed, Quota, OtherProcess, FileSleep, OtherSleep,
                 UnknownSleep, SmallRequests, OtherFileCalls, Bandwidth, Latency, SlowLink, Congestion,
                 TcpFallback, BelowNominal, UnknownTransfers, SlowAlgorithm, TcpWithinHost, LargeMessages,
                 SmallMessages, ForcedAlgorithm, CostlyCalls, UnknownHosts, UnknownTransport, Pipeline,
                 MovingImbalance, Noise, UnknownTurns, MoreWork, SlowHost, WorkOrHardware, HyperThreads,
                 PageFaults, SystemCalls, FileWork, RaisesMean, IdleCores, SerialSection, FullHosts,
                 ReplicatedWork, SlowerCode, UnknownComputing, Flushes, Packing, LongQueues, RootTraffic,
                 NoProgress, ManyCalls, OneAtATime, SerialStage, UnevenCores, Pickling, Allocation, BadBuild,
                 Denormals, ReferenceLibrary, MemoryBound, GpuIdle, GpuCopies, GpuShared, GpuTurns>;

}  // namespace mpiwhy::evidence
