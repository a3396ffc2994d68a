// The exported MPI symbols. Each notes which entry it is and jumps through mpiwhy_targets, so it needs no
// signature, and the handler sees the application's own stack.

#define FUNCTION(name, symbol, second_symbol, ...) "entry " #symbol "\nentry " #second_symbol "\n"

asm(R"(
  .set index, 0
  .macro entry symbol
    .globl \symbol
    .type \symbol, @function
    .p2align 4
    \symbol:
    .cfi_startproc
    movq mpiwhy_thread@gottpoff(%rip), %r11
    movl $index, %fs:(%r11)
    jmp *mpiwhy_targets + 8 * index(%rip)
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
