#include "formats/convert/inspection/builds.hpp"

#include <algorithm>

namespace mpiwhy::formats::convert {
namespace {

using Flow = Instruction::Flow;

const MemoryOperand* local_in(const Instruction& instruction) {
  const bool has_one = instruction.memory.size() == 1 && instruction.memory[0].is_slot_at(frame_pointer);
  return has_one ? instruction.memory.data() : nullptr;
}

bool names_global(const Instruction& instruction) {
  return instruction.sum.base == unknown_register ||
         (instruction.memory.size() == 1 && instruction.memory[0].is_global());
}

bool sets_frame_pointer(const Instruction& instruction) {
  return instruction.integer == Instruction::Integer::move && instruction.destination == frame_pointer &&
         instruction.source == stack_pointer;
}

// Whether a turn begins by reading a register that the loop itself changes.
bool carries_registers(std::span<const Instruction> loop) {
  RegisterSet inherited = 0, set = set_of(stack_pointer) | set_of(frame_pointer), changed = 0;
  bool is_straight = true;
  for (const Instruction& one : loop) {
    if (is_straight) inherited |= one.reads & ~set;
    is_straight = is_straight && one.flow == Flow::next;
    set |= one.writes;
    changed |= one.writes;
  }
  return (inherited & changed) != 0;
}

// Whether it uses an argument straight from its register, and has not first put it in its frame.
bool keeps_argument(std::span<const Instruction> code) {
  constexpr RegisterSet arguments = 0x03c6;  // di, si, dx, cx, r8 and r9
  RegisterSet untouched = arguments;
  std::uint16_t untouched_vectors = 0xff;
  for (const Instruction& one : code) {
    if (one.flow == Flow::call) break;
    // A narrow one, or half of a structure, goes there by way of another scratch register.
    const bool passes_on = one.integer == Instruction::Integer::move && (one.writes & scratch_registers) != 0;
    if ((one.reads & untouched) != 0 && !passes_on && !(local_in(one) && local_in(one)->is_written))
      return true;
    if ((one.vectors() & untouched_vectors) != 0 && one.arithmetic != Instruction::Arithmetic::none)
      return true;
    untouched &= ~(one.reads | one.writes);
    untouched_vectors &= ~one.vectors();
  }
  return false;
}

// Aligned loops, and jumps in the place of calls.
bool has_optimizers_touch(const Function& function) {
  return std::ranges::any_of(function.code(), [&](const Instruction& one) {
    const bool leaves = (one.flow == Flow::jump || one.flow == Flow::branch) && one.target != 0 &&
                        !function.index_of(one.target);
    return leaves || (one.is_padding && function.targets().contains(&one - function.code().data() + 1));
  });
}

// Whether a value that was just stored is loaded again, although no call came between.
bool reloads_at_once(std::span<const Instruction> code) {
  std::vector<std::int64_t> stored;
  for (const Instruction& instruction : code) {
    if (instruction.flow != Flow::next) stored.clear();
    const MemoryOperand* local = local_in(instruction);
    if (local && local->is_written) stored.push_back(local->offset);
    if (local && !local->is_written && std::ranges::count(stored, local->offset) > 0) return true;
  }
  return false;
}

}  // namespace

// Without optimization every variable lives in the frame, and each statement works in the first few
// registers. An optimized function that runs short of registers has much in its frame too, but it uses them
// all, and carries values round its loops in them.
bool is_unoptimized(const Function& function) {
  constexpr std::size_t longest_prologue = 6;
  constexpr RegisterSet ax = set_of(0), cx_and_dx = set_of(1) | set_of(2), upper_vectors = 0xff00;
  constexpr RegisterSet pointers = set_of(stack_pointer) | set_of(frame_pointer);
  const std::span code = function.code();
  if (std::ranges::none_of(code.first(std::min(code.size(), longest_prologue)), sets_frame_pointer))
    return false;
  std::size_t in_memory = 0, results = 0, in_first_registers = 0, in_upper_vectors = 0;
  for (const Instruction& one : code) {
    in_memory += local_in(one) || names_global(one) ? 1 : 0;
    in_upper_vectors += (one.vectors() & upper_vectors) != 0 ? 1 : 0;
    if (one.flow == Flow::call || (one.writes & ~pointers) == 0) continue;
    // A call's arguments must go where the convention says.
    results += (one.writes & (set_of(6) | set_of(7))) == 0 ? 1 : 0;
    in_first_registers += (one.writes & (ax | cx_and_dx)) != 0 ? 1 : 0;
  }
  if (12 * in_memory < code.size() || 10 * in_upper_vectors > in_memory ||
      10 * in_first_registers < 7 * results || keeps_argument(code) || has_optimizers_touch(function))
    return false;
  // Fortran's array statements do keep their counters in registers. But an optimizer would test them at the
  // end of the loop, and not jump back to a test.
  std::size_t loops = 0, carrying = 0, jumping_back = 0;
  for (const auto& [target, from] : function.targets()) {
    if (target > from) continue;
    ++loops;
    if (code[from].flow == Flow::jump)
      ++jumping_back;
    else if (carries_registers(code.subspan(target, from - target + 1)))
      ++carrying;
  }
  const bool is_plain = loops > 0 && (jumping_back == loops || 5 * in_memory >= code.size());
  return 10 * carrying <= loops && (reloads_at_once(code) || is_plain);
}

bool counts(const Instruction& instruction) {
  return instruction.memory.size() == 1 && instruction.memory[0].is_global() &&
         instruction.memory[0].is_written && instruction.memory[0].bytes == sizeof(std::uint64_t) &&
         instruction.vectors() == 0;
}

bool follows_real_work(const Function& function, Function::Index at) {
  // AddressSanitizer's shadow lies at this offset.
  constexpr std::int64_t shadow = 0x7fff8000;
  return std::ranges::any_of(function.before(at), [&](Function::Index index) {
    const Instruction& last = function.code()[index];
    return last.arithmetic != Instruction::Arithmetic::none ||
           std::ranges::any_of(last.memory, [](const MemoryOperand& operand) {
             return !operand.is_global() && !operand.is_slot_at(frame_pointer) &&
                    !operand.is_slot_at(stack_pointer) && operand.offset != shadow;
           });
  });
}

}  // namespace mpiwhy::formats::convert
