// Binds each entry: to the back end for the process's MPI, or else straight to what the application would
// have called. This library is loaded into shells and launchers too, also in containers, so it uses nothing
// but what glibc 2.17 has in libc.

#include "interposer/front/binding.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "formats/journal/hash.hpp"
#include "formats/journal/notes.hpp"
#include "interposer/front/back_end.hpp"
#include "interposer/front/launcher.hpp"
#include "interposer/front/messages.hpp"
#include "interposer/front/objects.hpp"
#include "interposer/front/sandbox.hpp"

extern "C" {
[[gnu::tls_model("initial-exec")]] __thread mpiwhy::interposer::ThreadSlot mpiwhy_thread;
[[gnu::visibility("hidden")]] extern void* mpiwhy_targets[];
[[gnu::visibility("hidden")]] void mpiwhy_unbound();
}

namespace mpiwhy::interposer::binding {
namespace {

using back_end::next_definitions;
using objects::Definition;

constexpr const char* symbols[] = {
#define FUNCTION(name, symbol, second_symbol, ...) #symbol, #second_symbol,
#include "interposer/contract/functions.def"
#undef FUNCTION
};

std::atomic<bool> has_started = false, has_chosen = false, has_told = false, is_put_off = false;
bool mpi_is_global = false;
// Plug-ins may each bring an MPI, or a stand-in, of their own. Then a call's target depends on its caller.
std::atomic<bool> has_rivals = false;

struct Remembered {
  std::uint64_t key;
  void* target;
};
[[gnu::tls_model("initial-exec")]] __thread std::array<Remembered, 16> remembered;
[[gnu::tls_model("initial-exec")]] __thread std::uintptr_t last_clear_caller;
std::atomic<std::uint64_t> generation = 1;

bool is(std::uint32_t entry, const char* function) {
  return std::strcmp(symbols[entry & ~1U], function) == 0;
}
bool starts_mpi(std::uint32_t entry) {
  return is(entry, "MPI_Init") || is(entry, "MPI_Init_thread") || is(entry, "MPI_Session_init");
}
// A plug-in begins with one of these, so that is where a rival is noticed.
bool stays_unbound(std::uint32_t entry) {
  return starts_mpi(entry) || (!mpi_is_global && is(entry, "MPI_Initialized"));
}

void set_target(std::uint32_t entry, void* target) {
  __atomic_store_n(&mpiwhy_targets[entry], target, __ATOMIC_RELEASE);
}

// A call that the compiler has turned into a jump seems to come from the plug-in's own caller.
Definition look_up(const char* symbol, std::uintptr_t caller) {
  const Definition found = objects::definition_for(symbol, caller);
  if (!found.has_rivals) return found;
  if (!has_rivals.exchange(true)) unbind_all();
  if (found.is_in_scope) last_clear_caller = caller;
  return found.is_in_scope || last_clear_caller == 0 ? found
                                                     : objects::definition_for(symbol, last_clear_caller);
}

// Null if nothing else defines the symbol.
void* bind(std::uint32_t entry, std::uintptr_t caller) {
  void*& chosen = next_definitions[entry];
  const bool is_known = chosen && !has_rivals && (mpi_is_global || !stays_unbound(entry));
  void* next = is_known ? chosen : look_up(symbols[entry], caller).address;
  if (!next) return nullptr;
  if (has_chosen && !chosen && !has_rivals) chosen = next;
  const BackEnd* recorder = back_end::loaded;
  void* target = recorder && next == chosen ? recorder->handlers[entry / 2] : next;
  if (!has_rivals && !stays_unbound(entry)) set_target(entry, target);
  return target;
}

// Looks all its functions up now, so that no later call has to.
void choose_mpi(std::uintptr_t caller) {
  look_up("MPI_Init", caller);
  const Definition mark = look_up(objects::mark_of_an_mpi, caller);
  if (!mark.object || (has_rivals && !objects::is_in_scope(mark.object, last_clear_caller)) ||
      has_chosen.exchange(true))
    return;
  mpi_is_global = mark.is_global;
  for (std::uint32_t entry = 0; entry < std::size(symbols); ++entry)
    next_definitions[entry] = look_up(symbols[entry], caller).address;
  back_end::load_for(mark.object);
  unbind_all();
}

// Another library's constructor may call MPI before this one has run.
void note_the_start() {
  if (has_started.exchange(true)) return;
  sandbox::note_the_start();
  if ((sandbox::state.forbidden & ability::journals) == 0) back_end::note_the_start();
  messages::note_the_start();
}

[[gnu::constructor]] void start(int /*count*/, char** arguments) {
  const int saved_errno = errno;
  yield_to_users_preload(arguments);
  note_the_start();
  objects::note_the_start();
  // Trying a filter out is a risk too, which a program that never calls MPI must not run.
  is_put_off = sandbox::has_inherited_filters();
  if (!has_chosen && !is_put_off) choose_mpi(0);
  errno = saved_errno;
}

void before_start_of_mpi(std::uintptr_t caller) {
  has_begun_mpi = true;
  sandbox::give_up_for_unseen_filters();
  messages::note(formats::journal::notes::init);
  if (!has_chosen) choose_mpi(caller);
  if (back_end::loaded && (sandbox::state.forbidden & ability::journals) != 0) {
    back_end::give_up_for_sandbox();
    unbind_all();
  }
  if (has_chosen && !back_end::loaded && !has_told.exchange(true)) back_end::tell_why_not();
}

// A program that looks for MPI with dlsym or a weak reference finds our symbols, though it has no MPI.
int answer_no(int* answer) { return *answer = 0; }
int fail() { return -1; }

}  // namespace

void unbind_all() {
  forget_callers();
  for (std::uint32_t entry = 0; entry < std::size(symbols); ++entry)
    set_target(entry, reinterpret_cast<void*>(mpiwhy_unbound));
}

void forget_callers() { ++generation; }

// AddressSanitizer refuses to start behind a preloaded library, which might replace malloc. We do not.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

// Gives mpiwhy_unbound the place to jump to.
extern "C" [[gnu::visibility("hidden")]] void* mpiwhy_bind(std::uintptr_t caller) {
  const std::uint32_t entry = mpiwhy_thread.entry;
  const std::uint64_t key = formats::journal::mix(formats::journal::mix(generation, entry), caller);
  Remembered& known = remembered[key % remembered.size()];
  if (known.key == key) return known.target;

  const int saved_errno = errno;
  note_the_start();
  const bool may_not_last = objects::Unloading::is_going_on() && (has_rivals || !next_definitions[entry]);
  if (!may_not_last && is_put_off.exchange(false)) {
    sandbox::give_up_for_unseen_filters();
    choose_mpi(0);
  }
  if (!may_not_last && starts_mpi(entry)) before_start_of_mpi(caller);
  void* target = may_not_last ? objects::definition_for(symbols[entry], caller).address : bind(entry, caller);
  errno = saved_errno;
  mpiwhy_thread.entry = entry;
  if (!target && (is(entry, "MPI_Initialized") || is(entry, "MPI_Finalized")))
    return reinterpret_cast<void*>(answer_no);
  if (!target) return reinterpret_cast<void*>(fail);
  if (!may_not_last && !starts_mpi(entry)) known = {key, target};
  return target;
}

}  // namespace mpiwhy::interposer::binding
