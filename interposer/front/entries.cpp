// The exported MPI symbols. Each notes which entry it is and jumps through mpiwhy_targets, so it needs no
// signature, and the handler sees the application's own stack. An entry without a target leads to
// mpiwhy_unbound, which leaves the arguments as they are while it asks for one.

#define FUNCTION(name, symbol, second_symbol, ...) "entry " #symbol "\nentry " #second_symbol "\n"

#ifdef __aarch64__
#define NOTE_AND_JUMP                                     \
  "hint 34\n" /* a landing place for branch protection */ \
  "mrs x16, tpidr_el0\n"                                  \
  "adrp x17, :gottprel:mpiwhy_thread\n"                   \
  "ldr x17, [x17, :gottprel_lo12:mpiwhy_thread]\n"        \
  "add x16, x16, x17\n"                                   \
  "ldr w10, [x16]\n"                                      \
  "mov w9, index\n"                                       \
  "stp w9, w10, [x16]\n"                                  \
  "adrp x16, mpiwhy_targets + 8 * index\n"                \
  "ldr x16, [x16, :lo12:mpiwhy_targets + 8 * index]\n"    \
  "br x16\n"
#define BIND_AND_JUMP                                                  \
  "hint 34\n"                                                          \
  "stp x29, x30, [sp, -80]!\n"                                         \
  ".cfi_def_cfa_offset 80; .cfi_offset 29, -80; .cfi_offset 30, -72\n" \
  "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]\n" \
  "stp x6, x7, [sp, 64]\n"                                             \
  "mov x0, x30\n"                                                      \
  "bl mpiwhy_bind\n"                                                   \
  "mov x16, x0\n"                                                      \
  "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]\n" \
  "ldp x6, x7, [sp, 64]\n"                                             \
  "ldp x29, x30, [sp], 80\n"                                           \
  ".cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30\n"          \
  "br x16\n"
#else
#define NOTE_AND_JUMP                         \
  "movq mpiwhy_thread@gottpoff(%rip), %r11\n" \
  "movl %fs:(%r11), %r10d\n"                  \
  "movl %r10d, %fs:4(%r11)\n"                 \
  "movl $index, %fs:(%r11)\n"                 \
  "jmp *mpiwhy_targets + 8 * index(%rip)\n"
#define BIND_AND_JUMP                            \
  ".irp name, rdi, rsi, rdx, rcx, r8, r9, rax\n" \
  "push %\\name; .cfi_adjust_cfa_offset 8\n"     \
  ".endr\n"                                      \
  "mov 56(%rsp), %rdi\n"                         \
  "call mpiwhy_bind\n"                           \
  "mov %rax, %r11\n"                             \
  ".irp name, rax, r9, r8, rcx, rdx, rsi, rdi\n" \
  "pop %\\name; .cfi_adjust_cfa_offset -8\n"     \
  ".endr\n"                                      \
  "jmp *%r11\n"
#endif

asm(R"(
  .set index, 0
  .macro entry symbol
    .globl \symbol
    .type \symbol, %function
    .p2align 4
    \symbol:
    .cfi_startproc
)" NOTE_AND_JUMP R"(
    .cfi_endproc
    .size \symbol, . - \symbol
    .set index, index + 1
  .endm
  .pushsection .text
)"
#include "interposer/contract/functions.def"
    R"(
  .globl mpiwhy_unbound
  .hidden mpiwhy_unbound
  .type mpiwhy_unbound, %function
  mpiwhy_unbound:
  .cfi_startproc
)" BIND_AND_JUMP R"(
  .cfi_endproc
  .size mpiwhy_unbound, . - mpiwhy_unbound
  .popsection
  .pushsection .data
  .p2align 3
  .globl mpiwhy_targets
  .hidden mpiwhy_targets
  mpiwhy_targets:
  .rept index
    .quad mpiwhy_unbound
  .endr
  .popsection
)");

#undef FUNCTION
