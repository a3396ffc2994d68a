#include "interposer/host/own_stack.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <csignal>
#include <exception>

#include "formats/folder/raw_calls.hpp"
#include "interposer/host/system.hpp"

extern "C" [[gnu::visibility("hidden")]] bool mpiwhy_call_on(void (*run)(void*), void* data, char* top,
                                                             bool (*callee)(void (*)(void*), void*));

asm(R"(
  .pushsection .text
  .globl mpiwhy_call_on
  .hidden mpiwhy_call_on
  .type mpiwhy_call_on, %function
  .p2align 4
  mpiwhy_call_on:
  .cfi_startproc
)"
#ifdef __aarch64__
    R"(
  stp x29, x30, [sp, -16]!
  mov x29, sp; .cfi_def_cfa 29, 16; .cfi_offset 29, -16; .cfi_offset 30, -8
  mov sp, x2
  blr x3
  mov sp, x29
  ldp x29, x30, [sp], 16; .cfi_def_cfa 31, 0; .cfi_restore 29; .cfi_restore 30
)"
#else
    R"(
  push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset rbp, -16
  mov %rsp, %rbp; .cfi_def_cfa_register rbp
  mov %rdx, %rsp
  call *%rcx
  leave; .cfi_def_cfa rsp, 8; .cfi_restore rbp
)"
#endif
    R"(
  ret
  .cfi_endproc
  .size mpiwhy_call_on, . - mpiwhy_call_on
  .popsection
)");

namespace mpiwhy::interposer {
namespace {

constexpr std::size_t own_stack_bytes = 256 << 10;
std::array<std::atomic<char*>, 4> spare_stacks;

char* take_stack() {
  for (auto& spare : spare_stacks) {
    if (char* stack = spare.exchange(nullptr)) return stack;
  }
  return map_stack(own_stack_bytes);
}

void give_back(char* stack) {
  for (auto& spare : spare_stacks) {
    if (char* none = nullptr; spare.compare_exchange_strong(none, stack)) return;
  }
  formats::folder::raw::unmap(stack, own_stack_bytes);
}

// The application may trap on an inexact result, or test for one.
bool run_guarded(void (*run)(void*), void* data) {
  std::fenv_t environment;
  std::feholdexcept(&environment);
  bool succeeded = true;
  try {
    run(data);
  } catch (const std::exception&) {
    succeeded = false;
  }
  std::fesetenv(&environment);
  return succeeded;
}

}  // namespace

// Past the C library, which would leave its signal for cancelling open. Its other one stays open, as setuid()
// waits for every thread to take it, and holds a lock that we may need. But not in a handler on the signal
// stack: once we have left that, the kernel would put the signal's frame over the handler's.
Undisturbed::Undisturbed() : is_nested_(mpiwhy_thread.is_on_own_stack) {
  if (is_nested_) return;
  const std::uint64_t blocked = ~(is_on_signal_stack() ? 0 : glibcs_signal_bit);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, &signals_before_, sizeof blocked);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling_before_);
}

// A cancellation that has been waiting ends the thread here, and a waiting signal's handler may never return.
Undisturbed::~Undisturbed() {
  if (is_nested_) return;
  pthread_setcancelstate(cancelling_before_, nullptr);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals_before_, nullptr, sizeof signals_before_);
}

bool run_on_own_stack(void (*run)(void*), void* data) noexcept {
  const KeepErrno keep;
  if (mpiwhy_thread.is_on_own_stack) return run_guarded(run, data);
  const Undisturbed undisturbed;
  char* stack = take_stack();
  if (!stack) return false;
  mpiwhy_thread.is_on_own_stack = true;
  const bool succeeded = mpiwhy_call_on(run, data, stack + own_stack_bytes, run_guarded);
  mpiwhy_thread.is_on_own_stack = false;
  give_back(stack);
  return succeeded;
}

}  // namespace mpiwhy::interposer
