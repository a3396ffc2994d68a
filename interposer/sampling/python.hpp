#pragma once

// Where a thread is in a Python script. The interpreter's lock is not ours, so nothing here calls a function
// of Python's that allocates or counts references.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "formats/base/call_paths.hpp"

namespace mpiwhy::interposer::python {

// It takes the loader's lock.
void find_interpreter();

// These read the calling thread's own frames, which stand still during an MPI call.

// Tells one stack of script lines from another, quickly; 0 if there is none, or the version is unknown.
std::uint64_t fingerprint();
// Innermost first.
std::vector<Place> script_frames();

// These read frames that may change or go meanwhile, and never fault.

using ThreadState = std::uint64_t;  // 0 for a thread that runs no script
ThreadState own_thread_state();

struct Position {
  std::uint64_t code;
  std::int64_t offset;                                // of the instruction, in bytes
  auto operator<=>(const Position&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
};
struct Positions {
  std::size_t count = 0;
  std::array<Position, 32> innermost;
};
// Fit for a signal handler.
void capture(ThreadState thread, Positions& positions);

// Tells a code object from a later one at its address. Empty if there is none.
std::optional<std::uint64_t> identity_of(std::uint64_t code);
std::optional<Place> place_of(Position position);

}  // namespace mpiwhy::interposer::python
