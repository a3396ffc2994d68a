#pragma once

#include <atomic>

namespace mpiwhy::interposer::binding {

inline std::atomic<bool> has_begun_mpi = false;

// Each entry is bound anew at its next call.
void unbind_all();
// Another library may take the place of one that was unloaded.
void forget_callers();

}  // namespace mpiwhy::interposer::binding
