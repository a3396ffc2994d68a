// The C library's functions with which a program makes it unsafe for us to go on as before. Each is passed on
// unchanged, once we have got out of its way.

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>

#include "interposer/front/back_end.hpp"
#include "interposer/front/binding.hpp"
#include "interposer/front/objects.hpp"
#include "interposer/front/sandbox.hpp"

namespace mpiwhy::interposer {
namespace {

using Function = long (*)(long, long, long, long, long, long, long);

// They may be called before any constructor has run.
template <class Type>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}
  Type operator*() {
    if (!function_.load(std::memory_order_relaxed))
      function_ = reinterpret_cast<Type>(objects::next_in_c_library(name_));
    return function_.load(std::memory_order_relaxed);
  }

 private:
  const char* name_;
  std::atomic<Type> function_ = nullptr;
};
constinit Next<Function> next_syscall("syscall");
constinit Next<int (*)(long, long, long, long, long)> next_prctl("prctl");
constinit Next<int (*)(const stack_t*, stack_t*)> next_sigaltstack("sigaltstack");
constinit Next<int (*)(void*)> next_dlclose("dlclose");

// Returns whether there is one. libseccomp passes none, to learn what the kernel can do.
bool before_filter(bool is_strict, long filter) {
  if (!is_strict && filter == 0) return false;
  const int saved_errno = errno;
  const Abilities lost = sandbox::lost_to(is_strict ? nullptr : reinterpret_cast<const sock_fprog*>(filter));
  const BackEnd* recorder = back_end::loaded;
  if (recorder) recorder->before_filter(lost);
  sandbox::forbid(lost);
  if (!recorder) sandbox::warn_later_programs();
  if (recorder && (lost & ability::journals) != 0) {
    back_end::give_up_for_sandbox();
    binding::unbind_all();
  }
  errno = saved_errno;
  return true;
}

bool before_prctl(long option, long mode, long filter) {
  return static_cast<int>(option) == PR_SET_SECCOMP && before_filter(mode == SECCOMP_MODE_STRICT, filter);
}

bool before_seccomp(long operation, long flags, long filter) {
  if (static_cast<unsigned>(operation) == SECCOMP_SET_MODE_STRICT)
    return static_cast<unsigned>(flags) == 0 && before_filter(true, 0);
  return static_cast<unsigned>(operation) == SECCOMP_SET_MODE_FILTER && before_filter(false, filter);
}

void before_signal_stack(const void* setter) {
  mpiwhy_thread.signal_stack_setter = reinterpret_cast<std::uintptr_t>(setter);
  if (const BackEnd* recorder = back_end::loaded)
    recorder->before_signal_stack(mpiwhy_thread.signal_stack_setter);
}

[[gnu::noinline]] long rare_system_call(long number, long a, long b, long c, long d, long e, void* caller) {
  if (number == SYS_sigaltstack && a != 0) before_signal_stack(caller);
  const bool filters =
      number == SYS_prctl ? before_prctl(a, b, c) : number == SYS_seccomp && before_seccomp(a, b, c);
  const long result = (*next_syscall)(number, a, b, c, d, e, 0);
  if (filters && result >= 0) sandbox::count_filter();
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
long watched_syscall(long number, long a, long b, long c, long d, long e, ...) asm("syscall");
int watched_prctl(long option, long a, long b, long c, long d) asm("prctl");
int watched_sigaltstack(const stack_t* wanted, stack_t* earlier) asm("sigaltstack");
int watched_dlclose(void* library) asm("dlclose");
#pragma GCC visibility pop

// The C library's own reads a seventh argument too. It has no name here, as the compiler may reuse a
// parameter's place on the stack, which is the caller's own if it passed fewer.
long watched_syscall(long number, long a, long b, long c, long d, long e, ...) {
  const int call = static_cast<int>(number);
  if (call == SYS_seccomp || call == SYS_prctl || call == SYS_sigaltstack)
    return rare_system_call(call, a, b, c, d, e, __builtin_return_address(0));
  std::va_list rest;
  va_start(rest, e);
  const long f = va_arg(rest, long);
  va_end(rest);
  return (*next_syscall)(number, a, b, c, d, e, f);
}

int watched_prctl(long option, long a, long b, long c, long d) {
  const bool filters = before_prctl(option, a, b);
  const int result = (*next_prctl)(option, a, b, c, d);
  if (filters && result == 0) sandbox::count_filter();
  return result;
}

int watched_sigaltstack(const stack_t* wanted, stack_t* earlier) {
  if (wanted) before_signal_stack(__builtin_return_address(0));
  return (*next_sigaltstack)(wanted, earlier);
}

int watched_dlclose(void* library) {
  objects::keep_definitions_loaded();
  const std::uint64_t unloads = objects::unloads();
  if (const BackEnd* recorder = back_end::loaded) recorder->before_unloading();
  const int result = (*next_dlclose)(library);
  if (objects::unloads() == unloads) return result;
  binding::forget_callers();
  if (const BackEnd* recorder = back_end::loaded) recorder->after_unloading();
  return result;
}

}  // namespace mpiwhy::interposer
