#pragma once

// What libmpiwhy.so and a back end know of each other.

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <string_view>

#include "interposer/contract/sandbox.hpp"

namespace mpiwhy::interposer {

// Each row of functions.def has two entries, 2 * row and 2 * row + 1, one for each of its symbols.
inline constexpr std::size_t function_count = 0
#define FUNCTION(...) +1  // NOLINT(bugprone-macro-parentheses)
#include "interposer/contract/functions.def"
#undef FUNCTION
    ;

struct ThreadSlot {
  // Stored by the exported symbol just before it jumps to its handler. That puts the earlier one back, for
  // it may run in a signal handler that came in between.
  std::uint32_t entry, earlier_entry;
  // Only the outermost MPI call is recorded. While there is one, these are its caller's stack pointer and
  // where it returns to. A longjmp leaves them behind, which a count of calls could not notice.
  std::uintptr_t stack;
  std::uintptr_t return_address;
#ifdef __aarch64__
  const std::uintptr_t* return_slot;
#endif
  void* recorder;
  std::uintptr_t signal_stack_setter;  // the code that last called sigaltstack on this thread
  bool is_on_own_stack;
};

struct Front {
  const char* version;
  std::size_t functions;
  void* const* next;  // by entry: what the application would have called without us
  void* mpi_library;  // for dlsym
  const char* own_folder;
  const char* first_working_folder;
  timespec loaded_at;
  Sandbox* sandbox;
  // Of any loaded library, which then stays loaded. It leaves dlerror alone.
  void* (*find_symbol)(const char* name);
  // False once the application has put a file of its own in the place of its standard error.
  bool (*may_tell_user)();
  // One line on standard error. False if it could not be written.
  bool (*tell_user)(const char* message);
  // See formats/journal/notes.hpp.
  void (*note)(std::string_view line);
  // For filters that were installed past the C library. It forbids all that is not needed for a journal.
  void (*beware_of_unseen_filters)();
};

// All but the first are called in the C library's functions that libmpiwhy.so watches.
struct BackEnd {
  void* const* handlers;  // by row
  void (*before_unloading)();
  void (*after_unloading)();
  void (*before_filter)(Abilities lost);
  void (*before_signal_stack)(std::uintptr_t setter);
};

// A back end's only symbol. Returns null if it was built for something else.
using Attach = const BackEnd* (*)(const Front*);
inline constexpr const char* attach_symbol = "mpiwhy_attach";

}  // namespace mpiwhy::interposer

extern "C" {
// NOLINTBEGIN(bugprone-dynamic-static-initializers): __thread allows none
[[gnu::visibility("default"),
  gnu::tls_model("initial-exec")]] extern __thread mpiwhy::interposer::ThreadSlot mpiwhy_thread;
// NOLINTEND(bugprone-dynamic-static-initializers)
}
