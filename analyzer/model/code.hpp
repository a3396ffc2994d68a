#pragma once

// What the samples of the code show: who is charged for a stack, and the sums by function.

#include <span>
#include <string>
#include <vector>

#include "analyzer/libraries/libraries.hpp"
#include "formats/base/call_paths.hpp"
#include "formats/base/inspection.hpp"
#include "formats/base/units.hpp"

namespace mpiwhy {

struct CodeKindWords {
  std::string_view name;    // in JSON
  std::string_view phrase;  // in a sentence or a table
};
CodeKindWords words_of(CodeKind kind);

// Nobody can act on "memcpy" or on a kernel inside BLAS. So time in the C library and its like goes to the
// function that called it, and time in a numerical library or the allocator to its entry point.
struct Charge {
  std::uint32_t place = 0;
  CodeKind kind{};
  bool in_mpi = false;        // or in the recorder
  bool under_openmp = false;  // in a parallel region, or in the runtime itself
  bool maps_memory = false;   // in mmap or its kin
  bool moves_data = false;    // in read, write or their kin
  std::optional<Activity> activity;
  bool flushes = false;         // syncs a file, or has a library open or close one
  bool has_caller = false;      // a frame of the user's own code
  bool in_gpu_runtime = false;  // and neither under MPI nor only looking for GPUs
  bool copies_memory = false;   // whatever for

  bool is_blocked_on_gpu() const { return in_gpu_runtime && blocks_on_gpu(activity); }
  bool is_gpu_copy() const {
    return activity == Activity::gpu_copying || activity == Activity::starting_gpu_copy;
  }
  // A GPU's runtime has threads of its own, which run nothing of the user's.
  bool is_runtimes_own(std::uint16_t thread) const {
    return thread != 0 && in_gpu_runtime && (!has_caller || activity == Activity::running_kernels);
  }
  // Of such a thread, where the device is the CPU.
  bool is_devices_work() const { return activity == Activity::running_kernels || copies_memory; }
};
// By place.
std::vector<KnownFrame> known_frames_of(const CallPaths& paths);
// By path.
std::vector<Charge> charges_of(const CallPaths& paths, std::span<const KnownFrame> known);

// Of places on a stack, innermost first, up to the user's own code: what they do, and the outermost that does
// it.
std::optional<std::pair<Activity, std::uint32_t>> activity_in(std::span<const std::uint32_t> frames,
                                                              const CallPaths& paths,
                                                              std::span<const KnownFrame> known);
inline bool is_support(CodeKind kind) { return kind == CodeKind::system || kind == CodeKind::kernel; }

// By its library and its name.
CodeKind kind_of(const Place& place);
// The outermost frame in the innermost library that is not the system's.
std::uint32_t entry_to_library(const CallPaths& paths, std::uint32_t path);

// A function's part of one rank's time between Init and Finalize. Threads that run it side by side count
// once.
struct CodeTime {
  Rank rank = 0;
  std::uint32_t place = 0;
  CodeKind kind{};
  Time time{};
  // Parts of that, on the main thread.
  Time in_system_calls{}, in_page_faults{};
  Time serial{};  // while its team had nothing to do
};

// Of a rank's main thread, outside MPI.
struct SleepTime {
  Rank rank = 0;
  std::uint32_t system_call = 0, caller = 0;  // places; the first one's file is what the call was about
  bool on_file = false;
  Time time{};
};

// How a thread spends a moment.
enum class Spending : std::uint8_t {
  running,
  system_call,
  page_fault,
  asleep,
  // In an MPI call, once it has stopped waiting.
  local,
  network,
  file,
  unsampled,  // on its way to a call
  startup,
  shutdown,
  hang,
};
constexpr bool is_in_call(Spending how) { return how >= Spending::local && how <= Spending::file; }

struct StackTime {
  Rank rank = 0;  // no_rank for the sum of those that are not kept one by one
  std::uint32_t path = 0;
  Spending how{};
  Time time{};
  std::uint32_t caller = 0;               // a path that shows who called it, if `path` does not
  std::optional<std::uint16_t> function;  // of MPI, where `path` is a call's
  Inspection inspection;

  bool is_asleep() const { return how == Spending::asleep; }
};

struct Profile {
  std::vector<CodeTime> functions;
  std::vector<SleepTime> sleeps;
  std::vector<StackTime> stacks;
  std::vector<StackTime> init_stacks;  // in MPI_Init, once the last rank has entered it; summed over ranks
  std::vector<StackTime> call_stacks;  // in calls, once they have stopped waiting; summed over ranks
  // Of GpuFigures::idle and of the copies, summed over ranks.
  std::vector<StackTime> gpu_idle_stacks, gpu_copy_stacks;
};

// A function as answers name it.
struct CodeShare {
  std::string name, library;  // the library's file name
  CodeKind kind{};
  double seconds = 0;
};
CodeShare share_of(const Place& place, CodeKind kind, double seconds);

}  // namespace mpiwhy
