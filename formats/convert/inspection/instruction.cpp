#include "formats/convert/inspection/instruction.hpp"

#ifdef MPIWHY_HAS_ZYDIS

#include <Zydis/Zydis.h>

#include <array>
#include <string_view>

namespace mpiwhy::formats::convert {
namespace {

using Operands = std::span<const ZydisDecodedOperand>;

// Whatever part of it is meant.
Register general_register(ZydisRegister name) {
  if (name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP) return no_register;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
             ? static_cast<Register>(whole - ZYDIS_REGISTER_RAX)
             : unknown_register;
}

void add_register(const ZydisDecodedOperand& operand, Instruction& to) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
  const int number = static_cast<std::uint8_t>(ZydisRegisterGetId(operand.reg.value));
  if ((kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM || kind == ZYDIS_REGCLASS_ZMM) &&
      number < 16) {
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) to.operands |= 1U << number;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) to.results |= 1U << number;
  }
  const RegisterSet general = set_of(general_register(operand.reg.value));
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) to.reads |= general;
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) to.writes |= general;
}

void add_memory(const ZydisDecodedOperand& operand, std::uint64_t next, Instruction& to) {
  const auto& memory = operand.mem;
  MemoryOperand found{general_register(memory.base),
                      general_register(memory.index),
                      memory.scale,
                      static_cast<std::uint8_t>(operand.size / 8),
                      (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                      (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                      memory.disp.value};
  if (memory.base == ZYDIS_REGISTER_RIP) found.offset += static_cast<std::int64_t>(next);
  to.reads |= found.registers();
  if (memory.type != ZYDIS_MEMOP_TYPE_AGEN) return to.memory.push_back(found);
  to.sum = found;
  // Where the file was loaded is not known here.
  if (memory.base == ZYDIS_REGISTER_RIP) to.sum.base = unknown_register;
}

void read_flow(const ZydisDecodedInstruction& raw, Operands operands, Instruction& to) {
  using enum Instruction::Flow;
  switch (raw.meta.category) {
    case ZYDIS_CATEGORY_COND_BR: to.flow = branch; break;
    case ZYDIS_CATEGORY_UNCOND_BR: to.flow = jump; break;
    case ZYDIS_CATEGORY_CALL: to.flow = call; break;
    case ZYDIS_CATEGORY_RET: to.flow = leave; return;
    default:
      if (raw.mnemonic == ZYDIS_MNEMONIC_UD2) to.flow = leave;
      if ((raw.attributes & ZYDIS_ATTRIB_HAS_REP) != 0) to.flow = repeat;
      return;
  }
  if (ZyanU64 target = 0; ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&raw, operands.data(), to.address, &target)))
    to.target = target;
  if (to.flow == call) to.writes = scratch_registers;
}

Instruction::Integer integer_operation(ZydisMnemonic mnemonic) {
  using enum Instruction::Integer;
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV: return move;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE: return sign_extend;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC: return add;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_DEC: return subtract;
    case ZYDIS_MNEMONIC_IMUL: return multiply;
    case ZYDIS_MNEMONIC_SHL: return shift_left;
    case ZYDIS_MNEMONIC_SHR: return shift_right;
    case ZYDIS_MNEMONIC_AND: return mask;
    case ZYDIS_MNEMONIC_LEA: return load_address;
    default: return other;
  }
}

void read_integer(const ZydisDecodedInstruction& raw, Operands operands, Instruction& to) {
  if (operands.size() < 2 || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER || operands[0].size < 32 ||
      !to.memory.empty() || to.writes != set_of(general_register(operands[0].reg.value)) || to.writes == 0)
    return;
  const auto register_in = [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? general_register(operand.reg.value) : no_register;
  };
  to.integer = integer_operation(raw.mnemonic);
  to.is_narrow = operands[0].size == 32;
  to.destination = register_in(operands[0]);
  const std::size_t last = raw.operand_count_visible == 3 ? 2 : 1;
  to.first = register_in(operands[last - 1]);
  to.source = register_in(operands[last]);
  if (operands[last].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) to.sum.offset = operands[last].imm.value.s;
  if (raw.mnemonic == ZYDIS_MNEMONIC_INC || raw.mnemonic == ZYDIS_MNEMONIC_DEC) {
    to.source = no_register;
    to.sum.offset = 1;
  }
  if (raw.mnemonic == ZYDIS_MNEMONIC_XOR && to.source == to.destination) {
    to.integer = Instruction::Integer::move;
    to.source = no_register;
    to.reads = 0;
  }
}

// "mulsd", "vfmadd231pd": the last two letters tell scalar or packed, and single or double.
void read_arithmetic(ZydisMnemonic mnemonic, Operands visible, Instruction& to) {
  using enum Instruction::Arithmetic;
  std::string_view name = ZydisMnemonicGetString(mnemonic);
  if (name.starts_with('v')) name.remove_prefix(1);
  if (name == "div" || name == "idiv") to.arithmetic = other;
  if (!name.ends_with("sd") && !name.ends_with("ss") && !name.ends_with("pd") && !name.ends_with("ps"))
    return;
  to.is_double = name.ends_with('d');
  to.is_packed = name[name.size() - 2] == 'p';
  if (name.starts_with("add") || name.starts_with("sub")) to.arithmetic = other;
  if (name.starts_with("mul") || name.starts_with("fm") || name.starts_with("fnm")) to.arithmetic = multiply;
  if (name.starts_with("div") || name.starts_with("sqrt")) to.arithmetic = divide;
  if (!name.starts_with("sqrt")) return;
  // Its other registers only fill the rest of the result.
  Instruction root;
  if (visible.back().type == ZYDIS_OPERAND_TYPE_REGISTER) add_register(visible.back(), root);
  to.operands = root.operands;
}

}  // namespace

std::vector<Instruction> decode(std::span<const std::uint8_t> code, std::uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction raw;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> room;
  std::vector<Instruction> all;
  for (; ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &raw, room.data()));
       code = code.subspan(raw.length), address += raw.length) {
    Instruction& one = all.emplace_back(Instruction{address});
    one.is_padding = raw.mnemonic == ZYDIS_MNEMONIC_NOP && raw.length > 1;
    one.is_conditional_move = raw.meta.category == ZYDIS_CATEGORY_CMOV;
    // Padding has a memory operand, and uses none.
    if (raw.mnemonic == ZYDIS_MNEMONIC_NOP) continue;
    const Operands operands(room.data(), raw.operand_count);
    for (const ZydisDecodedOperand& operand : operands) {
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) add_register(operand, one);
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) add_memory(operand, address + raw.length, one);
    }
    read_integer(raw, operands, one);
    read_flow(raw, operands, one);
    read_arithmetic(raw.mnemonic, operands.first(raw.operand_count_visible), one);
  }
  return all;
}

}  // namespace mpiwhy::formats::convert

#else

namespace mpiwhy::formats::convert {
std::vector<Instruction> decode(std::span<const std::uint8_t>, std::uint64_t) { return {}; }
}  // namespace mpiwhy::formats::convert

#endif
