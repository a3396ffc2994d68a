#pragma once

// Loads the back end for the process's MPI.

#include <link.h>

#include "interposer/contract/contract.hpp"

namespace mpiwhy::interposer::back_end {

inline void* next_definitions[2 * function_count] = {};
// Null while there is none, or it may not be used.
inline std::atomic<const BackEnd*> loaded = nullptr;

// The program may change its folder before MPI_Init.
void note_the_start();

// This takes the loader's lock. So it is done before main, or else in MPI_Init, which loads plug-ins itself.
void load_for(const link_map* mpi);
void give_up_for_sandbox();

// At MPI_Init, if it is not loaded.
void tell_why_not();

}  // namespace mpiwhy::interposer::back_end
