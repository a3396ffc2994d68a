#pragma once

// What the samples of the code show: who is charged for a stack, and the sums by function.

#include <string>
#include <vector>

#include "formats/base/call_paths.hpp"
#include "formats/base/units.hpp"

namespace mpiwhy {

enum class CodeKind : std::uint8_t {
  application,
  blas,
  fft,
  allocator,
  io,      // turning numbers into text and back
  openmp,  // threads that spin for want of work
  interpreter,
  gpu,
  system,
  kernel,
  child,
  mpi
};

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
};
// By path.
std::vector<Charge> charges_of(const CallPaths& paths);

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

struct StackTime {
  Rank rank = 0;  // no_rank for the sum of those that are not kept one by one
  std::uint32_t path = 0;
  bool asleep = false;
  Time time{};
};

struct Profile {
  std::vector<CodeTime> functions;
  std::vector<SleepTime> sleeps;
  std::vector<StackTime> stacks;
  std::vector<StackTime> init_stacks;  // in MPI_Init, once the last rank has entered it; summed over ranks
};

// A function as answers name it.
struct CodeShare {
  std::string name, library;  // the library's file name
  CodeKind kind{};
  double seconds = 0;
};
CodeShare share_of(const Place& place, CodeKind kind, double seconds);

// A C++ function's parameters only add length.
std::string without_parameters(std::string name);

}  // namespace mpiwhy
