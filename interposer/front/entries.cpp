// The exported MPI symbols. Each notes which entry it is and jumps through mpiwhy_targets, so it needs no
// signature, and the handler sees the application's own stack.

#define FUNCTION(name, symbol, second_symbol, ...) "entry " #symbol "\nentry " #second_symbol "\n"

#ifdef __aarch64__
#define NOTE_AND_JUMP                                     \
  "hint 34\n" /* a landing place for branch protection */ \
  "mrs x16, tpidr_el0\n"                                  \
  "adrp x17, :gottprel:mpiwhy_thread\n"                   \
  "ldr x17, [x17, :gottprel_lo12:mpiwhy_thread]\n"        \
  "mov w9, index\n"                                       \
  "str w9, [x16, x17]\n"                                  \
  "adrp x16, mpiwhy_targets + 8 * index\n"                \
  "ldr x16, [x16, :lo12:mpiwhy_targets + 8 * index]\n"    \
  "br x16\n"
#else
#define NOTE_AND_JUMP                         \
  "movq mpiwhy_thread@gottpoff(%rip), %r11\n" \
  "movl $index, %fs:(%r11)\n"                 \
  "jmp *mpiwhy_targets + 8 * index(%rip)\n"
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
  .popsection
  .pushsection .data
  .p2align 3
  .globl mpiwhy_targets
  .hidden mpiwhy_targets
  mpiwhy_targets:
  .rept index
    .quad mpiwhy_first_call
  .endr
  .popsection
)");

#undef FUNCTION
