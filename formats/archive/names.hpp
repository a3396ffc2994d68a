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
inline constexpr std::string_view launcher = "mpiwhy::launcher";    // srun, mpirun (Open MPI's), hydra, none
inline constexpr std::string_view mpi_family =
    "mpiwhy::mpi_family";  // openmpi, mpich, intelmpi, mvapich, other
inline constexpr std::string_view mpi_library = "mpiwhy::mpi_library";  // name and version, one line
// Ranks that the launcher started, if that is not the size of MPI_COMM_WORLD.
inline constexpr std::string_view launched_ranks = "mpiwhy::launched_ranks";

// CPU lists such as "0-3,8": the main thread's affinity after MPI_Init, and when last seen.
inline constexpr std::string_view cpus_at_init = "mpiwhy::cpus_at_init";
inline constexpr std::string_view cpus = "mpiwhy::cpus";
inline constexpr std::string_view host_cpus = "mpiwhy::host_cpus";    // online, hyper-threads counted
inline constexpr std::string_view host_cores = "mpiwhy::host_cores";  // physical
inline constexpr std::string_view cpu_model = "mpiwhy::cpu_model";
inline constexpr std::string_view memory_bytes = "mpiwhy::memory_bytes";
// The same on hosts that share one kernel, and so its CPUs, as containers do.
inline constexpr std::string_view machine_id = "mpiwhy::machine_id";
inline constexpr std::string_view cpu_quota = "mpiwhy::cpu_quota";        // the cgroup's limit, in CPUs
inline constexpr std::string_view throttled_ns = "mpiwhy::throttled_ns";  // by that limit, since MPI_Init
// Threads that each used at least a tenth of the CPU time of the process's busiest thread.
inline constexpr std::string_view busy_threads = "mpiwhy::busy_threads";
inline constexpr std::string_view file_system =
    "mpiwhy::file_system";  // types under its open files and folder

// Evidence seen in the process, comma-separated: shared_memory (MPI's segment is mapped), tcp_local and
// tcp_remote (connections to this or another host that carried data, the launcher's aside), rdma.
inline constexpr std::string_view transport = "mpiwhy::transport";
inline constexpr std::string_view link_bits_per_second = "mpiwhy::link_bits_per_second";  // fastest real link
inline constexpr std::string_view setting_prefix = "mpiwhy::setting::";  // then the variable's name

// finalized, unfinalized (exit without MPI_Finalize), aborted, killed, or missing (a rank with no journal).
inline constexpr std::string_view ending = "mpiwhy::ending";
// Why the timeline stops before the rank did: max_size or write_error.
inline constexpr std::string_view stopped = "mpiwhy::stopped";
// Calls after that point, per function: "calls nanoseconds bytes_sent bytes_received".
inline constexpr std::string_view untraced_prefix = "mpiwhy::untraced::";
inline constexpr std::string_view untraced_ns = "mpiwhy::untraced_ns";  // from that point to the rank's end
inline constexpr std::string_view recorder_ns =
    "mpiwhy::recorder_ns";  // our estimated cost, Init to Finalize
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
// "library+0xoffset" and the line is 0.
inline constexpr std::string_view call_site = "SOURCE_CODE_LOCATION";
// On the Enter of folded polls, both uint64: how many calls, and the ticks spent inside them.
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
}  // namespace attribute

// The scheduler's metrics, all uint64. All but `cpu` accumulate. A sample stands just before the Enter or
// Leave that ends a long interval, with that event's time; MPI_Init's Leave and MPI_Finalize's Enter always
// have one.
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
  sample_field_count
};
inline constexpr std::array<std::string_view, sample_field_count> sample_metrics = {
    "mpiwhy::thread_cpu",  "mpiwhy::run_queue", "mpiwhy::timeslices", "mpiwhy::voluntary_switches",
    "mpiwhy::process_cpu", "mpiwhy::io_bytes",  "mpiwhy::cpu",        "mpiwhy::storage_wait"};

using SampleValues = std::array<std::uint64_t, sample_field_count>;
using SampleFields = std::bitset<sample_field_count>;

struct Sample {
  SampleValues values{};  // 0 where missing
  SampleFields missing;
};

}  // namespace mpiwhy::formats::archive
