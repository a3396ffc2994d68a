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

#define TEXT_OF(number) #number
#define NUMBER_OF(name) TEXT_OF(name)
#define WATCHED_CALLS NUMBER_OF(SYS_seccomp) "," NUMBER_OF(SYS_prctl) "," NUMBER_OF(SYS_sigaltstack)

extern "C" [[gnu::visibility("hidden")]] void* mpiwhy_other_syscalls;

namespace mpiwhy::interposer {
namespace {

using Function = long (*)(long, long, long, long, long, long, long);

// The loader relocates this library after the program's others, whose IFUNC resolvers may ask the kernel
// about the CPU. Until then nothing of ours that holds an address can be used, nor errno.
const void* volatile own_address = const_cast<const void**>(&own_address);
bool is_relocated() { return own_address == &own_address; }

long call_the_kernel(long number, long a, long b, long c, long d, long e, long f = 0) {
#ifdef __aarch64__
  register long x8 asm("x8") = number, result asm("x0") = a, x1 asm("x1") = b, x2 asm("x2") = c;
  register long x3 asm("x3") = d, x4 asm("x4") = e, x5 asm("x5") = f;
  asm volatile("svc 0" : "+r"(result) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
#else
  register long r10 asm("r10") = d, r8 asm("r8") = e, r9 asm("r9") = f;
  long result = number;
  asm volatile("syscall"
               : "+a"(result)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
#endif
  return result < 0 && result > -4096 ? -1 : result;
}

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
  if (!binding::has_begun_mpi) sandbox::warn_later_programs();  // MPI's threads may read the environment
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

bool is_watched(int call) { return call == SYS_seccomp || call == SYS_prctl || call == SYS_sigaltstack; }

long watch(long number, long a, long b, long c, long d, long e, void* caller) {
  if (number == SYS_sigaltstack && a != 0) before_signal_stack(caller);
  const bool filters =
      number == SYS_prctl ? before_prctl(a, b, c) : number == SYS_seccomp && before_seccomp(a, b, c);
  const long result = (*next_syscall)(number, a, b, c, d, e, 0);
  if (filters && result >= 0) sandbox::count_filter();
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
int watched_prctl(long option, long a, long b, long c, long d) asm("prctl");
int watched_sigaltstack(const stack_t* wanted, stack_t* earlier) asm("sigaltstack");
int watched_dlclose(void* library) asm("dlclose");
#pragma GCC visibility pop

// The C library's own reads a seventh argument too. It has no name here, as the compiler may reuse a
// parameter's place on the stack, which is the caller's own if it passed fewer.
extern "C" long mpiwhy_syscall(long number, long a, long b, long c, long d, long e, ...) {
  std::va_list rest;
  va_start(rest, e);
  const long f = va_arg(rest, long);
  va_end(rest);
  if (!is_relocated()) return call_the_kernel(number, a, b, c, d, e, f);
  if (is_watched(static_cast<int>(number)))
    return watch(static_cast<int>(number), a, b, c, d, e, __builtin_return_address(0));
  __atomic_store_n(&mpiwhy_other_syscalls, reinterpret_cast<void*>(*next_syscall), __ATOMIC_RELAXED);
  return (*next_syscall)(number, a, b, c, d, e, f);
}

// So that all other calls need no more stack than without us.
asm(R"(
  .pushsection .data
  .p2align 3
  mpiwhy_other_syscalls: .quad 0
  .popsection
  .pushsection .text
  .globl syscall
  .type syscall, %function
  .p2align 4
  syscall:
  .cfi_startproc
)"
#ifdef __aarch64__
    "hint 34\n"
    ".irp number, " WATCHED_CALLS R"(
  cmp w0, \number
  b.eq mpiwhy_syscall
  .endr
  adrp x16, mpiwhy_other_syscalls
  ldr x16, [x16, :lo12:mpiwhy_other_syscalls]
  cbz x16, mpiwhy_syscall
  br x16
)"
#else
    ".irp number, " WATCHED_CALLS R"(
  cmp $\number, %edi
  je mpiwhy_syscall
  .endr
  mov mpiwhy_other_syscalls(%rip), %r11
  test %r11, %r11
  je mpiwhy_syscall
  jmp *%r11
)"
#endif
    R"(
  .cfi_endproc
  .size syscall, . - syscall
  .popsection
)");

int watched_prctl(long option, long a, long b, long c, long d) {
  if (!is_relocated()) return static_cast<int>(call_the_kernel(SYS_prctl, option, a, b, c, d));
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
  const objects::Unloading unloading;
  const std::uint64_t unloads = objects::unloads();
  if (const BackEnd* recorder = back_end::loaded) recorder->before_unloading();
  const int result = (*next_dlclose)(library);
  if (objects::unloads() == unloads) return result;
  binding::forget_callers();
  if (const BackEnd* recorder = back_end::loaded) recorder->after_unloading();
  return result;
}

}  // namespace mpiwhy::interposer
