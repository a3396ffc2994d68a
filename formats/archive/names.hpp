#pragma once

// What an mpiwhy archive holds beyond Score-P's conventions. This is the whole contract between the recorder
// and the analyzer; stored archives depend on every name here.

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

namespace mpiwhy::formats::archive {

inline constexpr const char* anchor_name = "traces";
inline constexpr const char* version_property = "MPIWHY::FORMAT_VERSION";
inline constexpr int version = 1;
// The number of the job whose journals the archive was made from. Release 0.1.0 did not write it.
inline constexpr const char* job_property = "MPIWHY::JOB";

// String properties of a rank's location group. One that the host could not tell is left out.
namespace property {
inline constexpr std::string_view program = "mpiwhy::program";      // path of the executable
inline constexpr std::string_view arguments = "mpiwhy::arguments";  // joined by spaces
// Set if the recorder kept only what is known to be harmless. Releases up to 0.2.0 recorded nearly
// everything.
inline constexpr std::string_view screened = "mpiwhy::screened";
inline constexpr std::string_view launcher = "mpiwhy::launcher";  // srun, mpirun (Open MPI's), hydra, none
inline constexpr std::string_view mpi_family =
    "mpiwhy::mpi_family";  // openmpi, mpich, intelmpi, mvapich, other
inline constexpr std::string_view mpi_library = "mpiwhy::mpi_library";  // name and version, one line
// Ranks that the launcher started, if that is not the size of MPI_COMM_WORLD.
inline constexpr std::string_view launched_ranks = "mpiwhy::launched_ranks";

// CPU lists such as "0-3,8": the main thread's affinity after MPI_Init, and when last seen.
inline constexpr std::string_view cpus_at_init = "mpiwhy::cpus_at_init";
inline constexpr std::string_view cpus = "mpiwhy::cpus";
inline constexpr std::string_view thread_cpus = "mpiwhy::thread_cpus";  // of all its busy threads
inline constexpr std::string_view host_cpus = "mpiwhy::host_cpus";      // online, hyper-threads counted
inline constexpr std::string_view host_cores = "mpiwhy::host_cores";    // physical
inline constexpr std::string_view cpu_model = "mpiwhy::cpu_model";
inline constexpr std::string_view memory_bytes = "mpiwhy::memory_bytes";
// The same on hosts that share one kernel, and so its CPUs, as containers do.
inline constexpr std::string_view machine_id = "mpiwhy::machine_id";
inline constexpr std::string_view cpu_quota = "mpiwhy::cpu_quota";        // the cgroup's limit, in CPUs
inline constexpr std::string_view throttled_ns = "mpiwhy::throttled_ns";  // by that limit, since MPI_Init
// Processes outside the job that ran on the rank's CPUs while it waited for them, most first. A line each:
// the nanoseconds that were seen, a space, and the command's name. Those with one name are one.
inline constexpr std::string_view other_processes = "mpiwhy::other_processes";
// Threads that each used at least a tenth of the CPU time of the process's busiest thread.
inline constexpr std::string_view busy_threads = "mpiwhy::busy_threads";
inline constexpr std::string_view file_system =
    "mpiwhy::file_system";  // types under its open files and folder

// One rank of each host has the next five.
// The host's CPUs by physical core, socket and NUMA node, as CPU lists parted by semicolons: "0,64;1,65".
// Cores with one CPU are left out. Then the CPUs that the job's control group allows.
inline constexpr std::string_view sockets = "mpiwhy::sockets";
inline constexpr std::string_view numa_nodes = "mpiwhy::numa_nodes";
inline constexpr std::string_view cpuset = "mpiwhy::cpuset";
inline constexpr std::string_view hyper_threads = "mpiwhy::hyper_threads";
// How busy each CPU was since MPI_Init, whoever used it: a digit for the whole tenths, or "-" if unknown.
inline constexpr std::string_view cpu_loads = "mpiwhy::cpu_loads";
// Of the whole process: the first two since MPI_Init.
inline constexpr std::string_view system_ns = "mpiwhy::system_ns";
inline constexpr std::string_view page_faults = "mpiwhy::page_faults";
inline constexpr std::string_view peak_memory_bytes = "mpiwhy::peak_memory_bytes";
// From the launcher's start to the rank's, if both were on one host.
inline constexpr std::string_view launch_ns = "mpiwhy::launch_ns";
// How the main thread's code was sampled: perf, timer, or perf_user, which sees no time in the kernel.
inline constexpr std::string_view sampling = "mpiwhy::sampling";
// Set if a busy thread other than the main one could not be sampled safely.
inline constexpr std::string_view unsampled_threads = "mpiwhy::unsampled_threads";
// The program and its libraries, a line each: the build id in hexadecimal (perhaps empty), a space, the path.
inline constexpr std::string_view libraries = "mpiwhy::libraries";

// While the job ran, one thread of the rank could read main memory at this rate.
inline constexpr std::string_view memory_bytes_per_second = "mpiwhy::memory_bytes_per_second";
// A core's own largest cache, and the rank's part of all the host's caches.
inline constexpr std::string_view core_cache_bytes = "mpiwhy::core_cache_bytes";
inline constexpr std::string_view cache_bytes = "mpiwhy::cache_bytes";
// Of a rank that was sampled in a reference BLAS or LAPACK: the path of a tuned one on its host.
inline constexpr std::string_view tuned_blas = "mpiwhy::tuned_blas";
// The files that the rank was seen to use, a line each: the fields of journal::FileUse, how many files the
// line stands for, and a path. Many with like names have the lines of a few, and one of those has the rest.
inline constexpr std::string_view files = "mpiwhy::files";

// Set if the rank had memory of a GPU's driver mapped.
inline constexpr std::string_view maps_gpu = "mpiwhy::maps_gpu";
// The GPUs that the rank was given, a line each, with these fields parted by spaces: the maker (nvidia, amd);
// an id; its number among that maker's; "used", "visible" to the rank's runtime, or only "given"; the most
// processes that it had at a time; when the watching began, in ms since the rank's start; the length of a
// slice in ms; how busy it was in each slice, in percent or "-", parted by commas; and its name.
inline constexpr std::string_view gpus = "mpiwhy::gpus";

// What the host's kernel needs to hand out a fresh page and take it back. One of a host's ranks has these.
inline constexpr std::string_view page_fault_ns = "mpiwhy::page_fault_ns";
inline constexpr std::string_view page_bytes = "mpiwhy::page_bytes";

// Where the data of its uneven and neighbourhood collectives went, by a sample of them: pairs of a world rank
// and its bytes, parted by spaces. The rank -1 stands for calls with too many peers to list.
inline constexpr std::string_view collective_peers = "mpiwhy::collective_peers";
// Sent and received on its TCP connections to this and to other hosts, the launcher's aside.
inline constexpr std::string_view tcp_local_bytes = "mpiwhy::tcp_local_bytes";
inline constexpr std::string_view tcp_remote_bytes = "mpiwhy::tcp_remote_bytes";
// The host's fastest active RDMA port, as "mlx5_0:1", with its link layer and rate; any other goes before an
// Ethernet one. And what all its ports sent and received since MPI_Init.
inline constexpr std::string_view rdma_port = "mpiwhy::rdma_port";
inline constexpr std::string_view rdma_link_layer = "mpiwhy::rdma_link_layer";
inline constexpr std::string_view rdma_bits_per_second = "mpiwhy::rdma_bits_per_second";
inline constexpr std::string_view rdma_bytes = "mpiwhy::rdma_bytes";

// Evidence seen in the process, comma-separated: shared_memory (MPI's segment is mapped), tcp_local and
// tcp_remote (connections to this or another host that carried data, the launcher's aside), rdma.
inline constexpr std::string_view transport = "mpiwhy::transport";
inline constexpr std::string_view link_bits_per_second = "mpiwhy::link_bits_per_second";  // fastest real link
inline constexpr std::string_view setting_prefix = "mpiwhy::setting::";  // then the variable's name

// finalized, unfinalized (exit without MPI_Finalize), aborted, killed, or missing (a rank with no journal).
inline constexpr std::string_view ending = "mpiwhy::ending";
// Why the timeline stops before the rank did: max_size, write_error, disk_space, or sandbox, after
// which nothing is known of the rank.
inline constexpr std::string_view stopped = "mpiwhy::stopped";
// Calls after that point, per function: "calls nanoseconds bytes_sent bytes_received".
inline constexpr std::string_view untraced_prefix = "mpiwhy::untraced::";
inline constexpr std::string_view untraced_ns = "mpiwhy::untraced_ns";  // from that point to the rank's end
inline constexpr std::string_view recorder_ns =
    "mpiwhy::recorder_ns";  // our estimated cost, Init to Finalize
// Of that, for each recorded call. Releases up to 0.2.0 did not write it.
inline constexpr std::string_view recorder_call_ns = "mpiwhy::recorder_call_ns";
// Only in a long recording, whose timeline has gaps between MeasurementOff and On. There a message's tag is
// its number on its channel. These are of all the rank's calls: "calls nanoseconds bytes_sent
// bytes_received".
inline constexpr std::string_view totals = "mpiwhy::totals";
// The same for each site, over all ranks. Rank 0 has them in numbered parts, a line for a site: its function,
// the id of its SourceCodeLocation, then the totals.
inline constexpr std::string_view site_totals_prefix = "mpiwhy::site_totals::";
// Set if the rank outgrew its size, and went on as a long recording.
inline constexpr std::string_view thinned = "mpiwhy::thinned";
// The longest that one of the rank's threads was held up by the trace folder's storage, in all.
inline constexpr std::string_view storage_wait_ns = "mpiwhy::storage_wait_ns";
// Functions that the rank called and whose communication is only timed, comma-separated.
inline constexpr std::string_view unmodelled = "mpiwhy::unmodelled";
// How many items of the rank's journals the converter did not know, and left out.
inline constexpr std::string_view unknown_items = "mpiwhy::unknown_items";
}  // namespace property

namespace attribute {
// On Enter. Each call path has its own SourceCodeLocation definition, and one CallingContext definition that
// refers to it, whose region is the calling function. Without debug information the file is
// "library+0xoffset" and the line is 0. The region's description is the path of its library, and its file
// and line are where the function begins. An inlined function's region has the role CODE.
inline constexpr std::string_view call_site = "SOURCE_CODE_LOCATION";
// On the Enter of folded polls or counted queries, both uint64: how many calls, and the ticks spent inside
// them. The region of queries is as long as those ticks, as far as there is room between the calls around it.
inline constexpr std::string_view folded_calls = "mpiwhy::folded_calls";
inline constexpr std::string_view folded_ticks = "mpiwhy::folded_ticks";
// On the Leave of a call that never returned, a string: the world ranks it was waiting for ("3,5"), "any", or
// empty. A collective also has its MpiCollectiveEnd, which names the communicator.
inline constexpr std::string_view unfinished = "mpiwhy::unfinished";
// On the Leave of a call that the program left by a jump, or by finalizing from a handler. Its value, a
// uint64, is 1.
inline constexpr std::string_view abandoned = "mpiwhy::abandoned";
// On the Leave of a call that makes or frees a communicator together with its members: the communicator.
// Release 0.1.0 wrote CREATE_HANDLE and DESTROY_HANDLE collectives for this, on which Scalasca 2.6 aborts.
inline constexpr std::string_view handshake = "mpiwhy::handshake";
// In a long recording, on the Leave of a call that begins a collective, a uint64: how many came before it on
// its communicator. Those of windows and of files count apart.
inline constexpr std::string_view collective_number = "mpiwhy::collective_number";
// On a sample of the code, each a uint64 and left out if 0: the fields of an Inspection, in their order.
inline constexpr std::array<std::string_view, 4> inspection = {
    "mpiwhy::limit", "mpiwhy::waste", "mpiwhy::working_set_mb", "mpiwhy::traffic_mb_per_s"};
}  // namespace attribute

// The scheduler's metrics, all uint64. All but `cpu` and `probe_ns` accumulate. A sample stands just before
// the Enter or Leave that ends a long interval, with that event's time; MPI_Init's Leave and MPI_Finalize's
// Enter always have one.
//
// An archive names the fields that it has, in any order. A journal has them by number, so new ones go at the
// end.
enum SampleField : unsigned {
  thread_cpu_ns,
  run_queue_ns,
  timeslices,
  voluntary_switches,
  process_cpu_ns,
  io_bytes,         // the thread's read() and write() bytes, less the recorder's own
  cpu,              // where the thread ran last
  storage_wait_ns,  // held up by the recorder, which waited for the trace folder
  system_ns,        // as the scheduler's ticks count it, so only sums over many samples mean much
  page_faults,
  written_bytes,    // the part of io_bytes that was written
  io_calls,         // that moved io_bytes
  children_cpu_ns,  // of the process's children that have been waited for
  probe_ns,         // that a fixed loop took just then, which shows the speed of the core
  sample_field_count
};
inline constexpr std::array<std::string_view, sample_field_count> sample_metrics = {
    "mpiwhy::thread_cpu",   "mpiwhy::run_queue",   "mpiwhy::timeslices",    "mpiwhy::voluntary_switches",
    "mpiwhy::process_cpu",  "mpiwhy::io_bytes",    "mpiwhy::cpu",           "mpiwhy::storage_wait",
    "mpiwhy::system_time",  "mpiwhy::page_faults", "mpiwhy::written_bytes", "mpiwhy::io_calls",
    "mpiwhy::children_cpu", "mpiwhy::core_probe"};

using SampleValues = std::array<std::uint64_t, sample_field_count>;
using SampleFields = std::bitset<sample_field_count>;

struct Sample {
  SampleValues values{};  // 0 where missing
  SampleFields missing;
};

// A sample of the code is a Metric on the rank's main thread, whichever thread it is of. It is no calling
// context event, as those cannot be mixed with Enter and Leave. Its call_site attribute is the stack. Its
// frames are lines if their file has debug information, and else whole functions, as all were up to 0.2.0.
enum CodeField : unsigned {
  code_ns,      // the time that the sample stands for
  code_thread,  // 0 for the main thread
  code_doing,   // a Doing
  code_field_count
};
inline constexpr std::array<std::string_view, code_field_count> code_metrics = {
    "mpiwhy::sampled_time", "mpiwhy::sampled_thread", "mpiwhy::sampled_state"};

// A sleeper's innermost frame is its system call, in the library `kernel_library`. That frame's file is what
// the call was about, if that is known.
enum class Doing : std::uint8_t {
  running,
  system_call,
  asleep,
  asleep_on_file,
  awaiting_child,  // the file is the child's name
  in_kernel,       // outside a system call, as in a page fault; only `perf` tells it from running
};
inline constexpr std::string_view kernel_library = "[kernel]";
inline constexpr std::string_view script_library = "[Python]";
// Another tool's regions name no library. These stand in for those that are not the program's own.
inline constexpr std::string_view gpu_regions = "[GPU runtime]", barrier_regions = "[OpenMP barrier]",
                                  other_regions = "[runtime]";

}  // namespace mpiwhy::formats::archive
