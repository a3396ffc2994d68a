#pragma once

// What libmpiwhy.so and a back end know of each other.

#include <cstddef>
#include <cstdint>
#include <ctime>

namespace mpiwhy::interposer {

// Each row of functions.def has two entries, 2 * row and 2 * row + 1, one for each of its symbols.
inline constexpr std::size_t function_count = 0
#define FUNCTION(...) +1  // NOLINT(bugprone-macro-parentheses)
#include "interposer/contract/functions.def"
#undef FUNCTION
    ;

struct ThreadSlot {
  std::uint32_t entry;  // stored by the exported symbol just before it jumps to its handler
  // Only the outermost MPI call is recorded. While there is one, these are its caller's stack pointer and
  // where it returns to. A longjmp leaves them behind, which a count of calls could not notice.
  std::uintptr_t stack;
  std::uintptr_t return_address;
#ifdef __aarch64__
  const std::uintptr_t* return_slot;
#endif
  void* recorder;
  std::uintptr_t walked_page;  // during a stack walk of ours, the page that was read last; else 0
};

struct Front {
  const char* version;
  std::size_t functions;
  void* const* next;  // by entry: what the application would have called without us
  void* mpi_library;  // for dlsym
  const char* own_folder;
  const char* first_working_folder;
  timespec loaded_at;
};

// A back end's only symbol. Returns the handlers by row, or null if it was built for something else.
using Attach = void* const* (*)(const Front*);
inline constexpr const char* attach_symbol = "mpiwhy_attach";

// No MPI function that we record has a floating-point argument or more than 13 of the others. So on x86-64
// and AArch64 this type can pass on the arguments of any of them; the surplus is stack contents that nobody
// reads.
using AnyFunction = long (*)(long, long, long, long, long, long, long, long, long, long, long, long, long);

}  // namespace mpiwhy::interposer

extern "C" {
[[gnu::visibility("default"),
  gnu::tls_model("initial-exec")]] extern __thread mpiwhy::interposer::ThreadSlot mpiwhy_thread;
}
