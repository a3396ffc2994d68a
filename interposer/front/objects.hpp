#pragma once

// Finds symbols in the loaded objects, in the loader's order but without its help.

#include <link.h>

#include <cstdint>

namespace mpiwhy::interposer::objects {

// What is loaded by now is taken to be in every caller's scope.
void note_the_start();

const char* own_path();

// A function of the C library, or of whoever else stands between. It takes no lock, so it works at any time.
void* next_in_c_library(const char* symbol);

// Other profiling tools define MPI_Init and even PMPI_Init, but hardly this. Nor do serial stand-ins for MPI.
inline constexpr const char* mark_of_an_mpi = "PMPI_Get_version";

struct Definition {
  void* address = nullptr;
  const link_map* object = nullptr;
  bool is_global = false;    // every caller would get this one
  bool has_rivals = false;   // several MPIs or stand-ins define it
  bool is_in_scope = false;  // with rivals: the caller was linked against this one
};

// What the code at `caller` would be bound to without us. This holds the lock of the loader's list, which
// the loader never does while it runs the application's code. The object is kept loaded from here on.
Definition definition_for(const char* symbol, std::uintptr_t caller);

// Of the program or of any library, which is then kept loaded too.
void* symbol_anywhere(const char* symbol);

// Whether the code at `caller` is, or was linked against, this object.
bool is_in_scope(const link_map* object, std::uintptr_t caller);

const char* soname_of(const link_map* object);

// For as long as a dlclose takes. What a destructor is then the first to use cannot be kept loaded any more.
class Unloading {
 public:
  Unloading();
  Unloading(const Unloading&) = delete;
  Unloading& operator=(const Unloading&) = delete;
  ~Unloading();

  static bool is_going_on();  // on this thread
};

// Rises whenever an object is unloaded.
std::uint64_t unloads();

}  // namespace mpiwhy::interposer::objects
