// Gives libmpiwhy.so this back end's handler for each row of functions.def.

#include <dlfcn.h>

#include <cstring>

#include "interposer/calls/query.hpp"
#include "interposer/lifecycle/process.hpp"
#include "interposer/mpi/collectives.hpp"
#include "interposer/mpi/communicators.hpp"
#include "interposer/mpi/files.hpp"
#include "interposer/mpi/lifetime.hpp"
#include "interposer/mpi/requests.hpp"
#include "interposer/mpi/windows.hpp"

// Declaring a function again with its handler's type is an error if mpi.h has given it another.
namespace mpiwhy::interposer {
#define FUNCTION(name, symbol, second_symbol, role, check, ...) \
  using Type_of_##symbol = std::remove_reference_t<decltype(__VA_ARGS__)>;
#include "interposer/contract/functions.def"
#undef FUNCTION
}  // namespace mpiwhy::interposer

#define CHECK(symbol, second_symbol) extern "C" mpiwhy::interposer::Type_of_##symbol second_symbol;
#define NO_CHECK(symbol, second_symbol)
#define FUNCTION(name, symbol, second_symbol, role, check, ...) check(symbol, second_symbol)
#include "interposer/contract/functions.def"  // NOLINT(readability-redundant-declaration)
#undef FUNCTION

namespace mpiwhy::interposer {
namespace {

void* const handlers[function_count] = {
#define FUNCTION(name, symbol, second_symbol, role, check, ...) reinterpret_cast<void*>(&__VA_ARGS__),
#include "interposer/contract/functions.def"
#undef FUNCTION
};

// Old versions of Open MPI have the soname that MPICH's relatives use now.
bool has_our_abi(void* library) {
  return std::is_pointer_v<MPI_Comm> || !dlsym(library, "ompi_mpi_comm_world");
}

bool load_queries(void* library) {
  bool complete = true;
#define MPIWHY_LOAD(name)                                                         \
  mpi.name = reinterpret_cast<decltype(mpi.name)>(dlsym(library, "PMPI_" #name)); \
  complete = complete && mpi.name;
  MPIWHY_QUERIES(MPIWHY_LOAD)
#undef MPIWHY_LOAD
  mpi.Group_from_session_pset =
      reinterpret_cast<decltype(mpi.Group_from_session_pset)>(dlsym(library, "PMPI_Group_from_session_pset"));
  return complete;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const BackEnd* mpiwhy_attach(const Front* given) {
  static constexpr BackEnd back_end{handlers, process::before_unloading, process::after_unloading,
                                    process::before_filter, process::before_signal_stack};
  const bool fits = std::strcmp(given->version, MPIWHY_VERSION) == 0 && given->functions == function_count &&
                    has_our_abi(given->mpi_library) && load_queries(given->mpi_library);
  return fits && process::attach(*given) ? &back_end : nullptr;
}

}  // namespace mpiwhy::interposer
