#pragma once

// Where the calling thread is in a Python script. mpi4py has let go of the interpreter's lock, so nothing
// here may allocate or count references. It only reads the thread's own frames, which stand still during the
// call.

#include <cstdint>
#include <vector>

#include "formats/base/call_paths.hpp"

namespace mpiwhy::interposer::python {

// It takes the loader's lock.
void find_interpreter();

// Tells one stack of script lines from another, quickly; 0 if there is none, or the version is unknown.
std::uint64_t fingerprint();

// Innermost first.
std::vector<Place> script_frames();

}  // namespace mpiwhy::interposer::python
