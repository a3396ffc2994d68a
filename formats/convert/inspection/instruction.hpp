#pragma once

// An x86-64 instruction, as far as it matters for the addresses that a loop uses.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mpiwhy::formats::convert {

// As in journal::GeneralRegisters.
using Register = std::int8_t;
using RegisterSet = std::uint16_t;
inline constexpr Register no_register = -1, unknown_register = -2, stack_pointer = 4, frame_pointer = 5;
constexpr RegisterSet set_of(Register one) { return one < 0 ? 0 : 1U << one; }
// ax, cx, dx, si, di and r8 to r11, which a call may change.
inline constexpr RegisterSet scratch_registers = 0x0fc7;

struct MemoryOperand {
  Register base = no_register, index = no_register;
  std::uint8_t scale = 0, bytes = 0;
  bool is_written = false, is_read = false;
  std::int64_t offset = 0;  // a global's is its address in the file

  RegisterSet registers() const { return set_of(base) | set_of(index); }
  bool is_global() const { return base == no_register && index == no_register; }
  bool is_slot_at(Register pointer) const { return base == pointer && index == no_register; }
};

struct Instruction {
  enum class Flow : std::uint8_t { next, branch, jump, call, leave, repeat };
  // Of `destination` and `source`. The result of any other is unknown.
  enum class Integer : std::uint8_t {
    other,
    move,
    sign_extend,
    add,
    subtract,
    multiply,
    shift_left,
    shift_right,
    mask,
    load_address
  };
  enum class Arithmetic : std::uint8_t { none, other, multiply, divide };  // on floats, or any division

  std::uint64_t address = 0;
  std::uint64_t target = 0;  // of a branch, jump or call; for one through a global, that global
  Flow flow{};
  bool is_padding = false, is_conditional_move = false;
  RegisterSet reads = 0, writes = 0;
  std::vector<MemoryOperand> memory;

  Integer integer{};
  Register destination = no_register, first = no_register, source = no_register;
  bool is_narrow = false;  // its result has 32 bits
  MemoryOperand sum;       // what a load_address adds up; its offset is any other's constant

  Arithmetic arithmetic{};
  bool is_double = false, is_packed = false;
  std::uint16_t operands = 0, results = 0;  // its vector registers

  unsigned vectors() const { return operands | results; }
};

// Up to the first bytes that are no instruction. Empty in a build without Zydis.
std::vector<Instruction> decode(std::span<const std::uint8_t> code, std::uint64_t address);

}  // namespace mpiwhy::formats::convert
