#include "formats/convert/symbols/unwind_table.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <utility>

namespace mpiwhy::formats::convert {
namespace {

using Base = RegisterRule::Base;

// DWARF's numbers for the registers.
#ifdef __aarch64__
constexpr int sp_register = 31, fp_register = 29, lr_register = 30;
#else
constexpr int sp_register = 7, fp_register = 6, lr_register = -1;
#endif

Base base_in(Dwarf_Word number) {
  const auto name = static_cast<int>(number);
  return name == sp_register   ? Base::sp
         : name == fp_register ? Base::fp
         : name == lr_register ? Base::lr
                               : Base::unknown;
}

// The few forms of expression that compilers use. The result is the address of a register's value.
RegisterRule rule_of(std::span<const Dwarf_Op> steps) {
  RegisterRule rule;
  for (const Dwarf_Op& step : steps) {
    if (rule.is_stored) return {};
    if (step.atom == DW_OP_call_frame_cfa)
      rule = {Base::frame};
    else if (step.atom == DW_OP_bregx)
      rule = {base_in(step.number), static_cast<std::int64_t>(step.number2)};
    else if (step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31)
      rule = {base_in(step.atom - DW_OP_breg0), static_cast<std::int64_t>(step.number)};
    else if (step.atom == DW_OP_plus_uconst)
      rule.offset += static_cast<std::int64_t>(step.number);
    else if (step.atom == DW_OP_deref)
      rule.is_stored = true;
    else
      return {};
  }
  return rule;
}

// A register that has no rule still has its value.
RegisterRule rule_for_register(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0) return {};
  if (count == 0) return {base_in(number)};
  RegisterRule rule = rule_of({steps, count});
  return std::exchange(rule.is_stored, true) ? RegisterRule() : rule;
}

template <class Visit>
void for_each_segment(Elf* elf, Visit visit) {
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) visit(segment);
}

}  // namespace

UnwindTable::UnwindTable(const journal::Module& module) : file_(module), has_lines_(file_.has_lines()) {
  // .eh_frame_hdr, as linkers write it: a version, three encodings, where .eh_frame is, and the count.
  constexpr std::array<unsigned char, 4> usual_head = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                                       DW_EH_PE_datarel | DW_EH_PE_sdata4};
  constexpr std::size_t head_bytes = 12;
  if (!file_.module()) return;
  Dwarf_Addr bias = 0;
  frames_ = dwfl_module_eh_cfi(file_.module(), &bias);
  for_each_segment(file_.elf(), [&](const GElf_Phdr& segment) {
    if (segment.p_type != PT_GNU_EH_FRAME || segment.p_filesz < head_bytes) return;
    const Elf_Data* data = elf_getdata_rawchunk(file_.elf(), static_cast<std::int64_t>(segment.p_offset),
                                                segment.p_filesz, ELF_T_WORD);
    if (!data || std::memcmp(data->d_buf, usual_head.data(), usual_head.size()) != 0) return;
    index_address_ = segment.p_vaddr;
    index_ = {reinterpret_cast<decltype(index_)::pointer>(static_cast<const char*>(data->d_buf) + head_bytes),
              (data->d_size - head_bytes) / sizeof index_[0]};
  });
}

// A stripped file still has this index, so a function without a name is told from the next.
std::optional<std::uint64_t> UnwindTable::function_around(std::uint64_t address) const {
  const auto start_of = [&](const auto& entry) { return index_address_ + entry[0]; };
  const auto after = std::ranges::upper_bound(index_, address, {}, start_of);
  return after == index_.begin() ? std::nullopt : std::optional(start_of(after[-1]));
}

std::uint64_t UnwindTable::room_of(std::uint64_t function) const {
  const auto start_of = [&](const auto& entry) { return index_address_ + entry[0]; };
  const auto after = std::ranges::upper_bound(index_, function, {}, start_of);
  if (after == index_.begin() || start_of(after[-1]) != function) return 0;
  return after == index_.end() ? UINT64_MAX : start_of(*after) - function;
}

Unwinding UnwindTable::at(std::uint64_t file_offset) const {
  constexpr std::uint64_t usual_alignment = 16, page = 4096;
  if (!file_.module()) return {file_offset / page * page};
  std::uint64_t address = file_offset;
  for_each_segment(file_.elf(), [&](const GElf_Phdr& segment) {
    if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
      address = file_offset - segment.p_offset + segment.p_vaddr;
  });
  Unwinding found{address / usual_alignment * usual_alignment};
  found.instruction = address;
  found.has_line = has_lines_;
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(frames_, address, &frame) != 0) return found;
  const Malloced<Dwarf_Frame> owned(frame, &std::free);
  found.function = function_around(address).value_or(found.function);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &steps, &count) == 0) found.frame = rule_of({steps, count});
  found.return_address = rule_for_register(frame, dwarf_frame_info(frame, nullptr, nullptr, nullptr));
  found.fp = rule_for_register(frame, fp_register);
  return found;
}

Unwinding by_frame_pointer() { return {0, {Base::fp, 16}, {Base::fp, 8, true}, {Base::fp, 0, true}}; }

}  // namespace mpiwhy::formats::convert
