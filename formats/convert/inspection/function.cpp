#include "formats/convert/inspection/function.hpp"

#include <algorithm>
#include <array>

namespace mpiwhy::formats::convert {
namespace {

using Flow = Instruction::Flow;
using Value = std::optional<std::uint64_t>;

// Follows the arithmetic on addresses. What comes from memory is unknown.
class Machine {
 public:
  explicit Machine(const journal::GeneralRegisters& registers) {
    for (std::size_t i = 0; i < registers.size(); ++i) {
      if (registers[i] != journal::withheld_register) values_[i] = registers[i];
    }
  }

  Value address_of(const MemoryOperand& operand) const {
    const Value base = value_of(operand.base), index = value_of(operand.index);
    return base && index ? Value(*base + *index * operand.scale + operand.offset) : std::nullopt;
  }

  // Empty unless its base is none of the registers that change.
  Value offset_of(MemoryOperand operand, RegisterSet changing) const {
    if (operand.base < 0 || (set_of(operand.base) & changing) != 0) return std::nullopt;
    operand.base = no_register;
    const Value offset = address_of(operand);
    return offset ? Value(std::min(*offset, -*offset)) : std::nullopt;
  }

  // A variable of the function or of the program, which any loop has in its cache.
  bool is_scalar(const MemoryOperand& operand) const {
    constexpr std::uint64_t largest_frame = 1 << 20;
    return operand.is_global() || operand.is_slot_at(stack_pointer) ||
           (operand.is_slot_at(frame_pointer) && values_[frame_pointer] && values_[stack_pointer] &&
            *values_[frame_pointer] - *values_[stack_pointer] < largest_frame);
  }

  void run(const Instruction& instruction) {
    Value result = result_of(instruction);
    if (result && instruction.is_narrow) *result &= UINT32_MAX;
    for (std::size_t one = 0; one < values_.size(); ++one) {
      if ((instruction.writes >> one & 1) != 0 && one != stack_pointer) values_[one] = result;
    }
  }

 private:
  Value value_of(Register one) const { return one == no_register ? 0 : one < 0 ? Value() : values_[one]; }

  Value result_of(const Instruction& instruction) const {
    using enum Instruction::Integer;
    if (instruction.integer == other) return std::nullopt;
    if (instruction.integer == load_address) return address_of(instruction.sum);
    const Value left = value_of(instruction.first);
    const Value right =
        instruction.source == no_register ? instruction.sum.offset : value_of(instruction.source);
    if (!right || instruction.integer == move) return right;
    if (instruction.integer == sign_extend) return static_cast<std::int32_t>(*right);
    if (!left) return std::nullopt;
    switch (instruction.integer) {
      case add: return *left + *right;
      case subtract: return *left - *right;
      case multiply: return *left * *right;
      case shift_left: return *left << *right % 64;
      case shift_right: return (instruction.is_narrow ? *left & UINT32_MAX : *left) >> *right % 64;
      default: return *left & *right;
    }
  }

  std::array<Value, 16> values_;
};

bool goes_on(const Instruction& instruction) {
  return instruction.flow != Flow::jump && instruction.flow != Flow::leave;
}

// A load may put its value in the place of its address. Then the sum that made the address may still be
// there. A conditional move in between is taken to be a guard that did not act.
Value address_before(std::span<const Instruction> code, Function::Index load, MemoryOperand operand,
                     const Machine& machine) {
  constexpr Function::Index farthest = 6;
  RegisterSet changed = code[load].writes;
  if ((set_of(operand.index) & changed) != 0) return std::nullopt;
  for (Function::Index i = load; i-- > 0 && load - i <= farthest && goes_on(code[i]);
       changed |= code[i].writes) {
    if ((code[i].writes & set_of(operand.base)) == 0 || code[i].is_conditional_move) continue;
    if (code[i].integer != Instruction::Integer::load_address ||
        (code[i].sum.registers() & (changed | code[i].writes)) != 0)
      break;
    operand.base = no_register;
    const Value base = machine.address_of(code[i].sum), rest = machine.address_of(operand);
    return base && rest ? Value(*base + *rest) : std::nullopt;
  }
  return std::nullopt;
}

std::uint32_t operand_number(Function::Index instruction, std::size_t operand) {
  return 2 * instruction + std::min<std::size_t>(operand, 1);
}

}  // namespace

Function::Function(std::vector<Instruction> instructions) : code_(std::move(instructions)) {
  for (Index i = 0; i < code_.size(); ++i) {
    if (code_[i].flow != Flow::branch && code_[i].flow != Flow::jump) continue;
    if (const auto target = index_of(code_[i].target)) targets_.emplace(*target, i);
  }
}

std::optional<Function::Index> Function::index_of(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(code_, address, {}, &Instruction::address);
  if (found == code_.end() || found->address != address) return std::nullopt;
  return found - code_.begin();
}

std::vector<Function::Index> Function::before(Index at) const {
  std::vector<Index> found;
  if (at > 0 && goes_on(code_[at - 1])) found.push_back(at - 1);
  for (auto [one, end] = targets_.equal_range(at); one != end; ++one) found.push_back(one->second);
  return found;
}

// A search backwards, so that each instruction knows the one after it.
const std::vector<Function::Index>& Function::loop_through(Index at) {
  constexpr std::size_t most_searched = 2000;
  const auto [entry, is_new] = loops_.try_emplace(at);
  if (!is_new) return entry->second;
  if (code_[at].flow == Flow::repeat) return entry->second = {at};
  std::map<Index, Index> next;
  std::vector<Index> queue{at};
  for (std::size_t i = 0; i < std::min(queue.size(), most_searched) && !next.contains(at); ++i) {
    for (const Index earlier : before(queue[i])) {
      if (next.try_emplace(earlier, queue[i]).second) queue.push_back(earlier);
    }
  }
  if (!next.contains(at)) return entry->second;
  for (Index step = at; entry->second.empty() || step != at; step = next[step]) entry->second.push_back(step);
  loop_steps_ += entry->second.size();
  return entry->second;
}

// Whether a branch has both its ways inside the loop.
bool Function::has_choices(const std::vector<Index>& loop) const {
  const auto [first, last] = std::ranges::minmax(loop);
  return std::ranges::any_of(loop, [&, first = first, last = last](Index index) {
    const Instruction& one = code_[index];
    return one.flow == Flow::branch && index != last && one.target >= code_[first].address &&
           one.target <= code_[last].address;
  });
}

// An interrupt waits for the oldest instruction to end, and so a sample points just past one that stalls.
// A branch ends together with its comparison.
void Function::add_at_hand(Index at, const journal::GeneralRegisters& registers,
                           std::vector<Access>& found) const {
  const Machine machine(registers);
  const auto add = [&](Index index, RegisterSet changed_since) {
    for (std::size_t i = 0; i < code_[index].memory.size(); ++i) {
      const MemoryOperand& operand = code_[index].memory[i];
      if (machine.is_scalar(operand)) continue;
      auto access = std::ranges::find(found, operand_number(index, i), &Access::operand);
      if (access == found.end()) access = found.insert(access, {operand_number(index, i)});
      access->is_at_hand = true;
      if (access->address) continue;
      access->address = (operand.registers() & changed_since) == 0
                            ? machine.address_of(operand)
                            : address_before(code_, index, operand, machine);
    }
  };
  add(at, 0);
  for (const Index last : before(at)) {
    add(last, code_[last].writes);
    if (code_[last].flow == Flow::branch && last > 0) add(last - 1, code_[last - 1].writes);
  }
}

std::vector<Access> Function::accesses(Index at, const journal::GeneralRegisters& registers) {
  // Three addresses show whether the steps are equal.
  constexpr int turns = 3;
  const std::vector<Index>& loop = loop_through(at);
  Machine machine(registers);
  std::vector<Access> found;
  std::array<std::vector<Value>, turns> addresses;
  const Machine at_start = machine;
  // Where the loop has a choice of ways, only an unchanged register or a steady step is believed.
  const bool is_guess = !loop.empty() && has_choices(loop);
  std::vector<bool> is_derived;
  RegisterSet written = 0, changing = 0;
  for (const Index index : loop) changing |= code_[index].writes;
  for (std::vector<Value>& of_turn : addresses) {
    for (const Index index : loop) {
      for (std::size_t i = 0; i < code_[index].memory.size(); ++i) {
        if (at_start.is_scalar(code_[index].memory[i])) continue;
        of_turn.push_back(machine.address_of(code_[index].memory[i]));
        if (&of_turn != addresses.data()) continue;
        found.push_back({.operand = operand_number(index, i),
                         .address = of_turn.back(),
                         .is_only_written = !code_[index].memory[i].is_read,
                         .from_fixed_base = machine.offset_of(code_[index].memory[i], changing)});
        is_derived.push_back((code_[index].memory[i].registers() & written) != 0);
      }
      written |= code_[index].writes;
      machine.run(code_[index]);
    }
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Value first = addresses[0][i], second = addresses[1][i], third = addresses[2][i];
    if (first && second && third && *third - *second == *second - *first) found[i].stride = *second - *first;
    if (code_[at].flow == Flow::repeat) found[i].stride = 1;
    if (is_guess && is_derived[i] && found[i].stride.value_or(0) == 0) found[i] = {found[i].operand};
  }
  add_at_hand(at, registers, found);
  std::erase_if(found, [](const Access& access) { return !access.address && !access.is_at_hand; });
  std::ranges::sort(found, {}, &Access::operand);
  return found;
}

}  // namespace mpiwhy::formats::convert
