// The format is in the Linux Standard Base, "Exception Frames", and the instructions in DWARF 4, section 6.4.

#include "interposer/sampling/call_frames.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace mpiwhy::interposer {
namespace {

// DWARF's numbers of the registers, by Base.
#ifdef __aarch64__
constexpr std::array<std::int64_t, 3> base_registers = {29, 19, 31};
#else
constexpr std::array<std::int64_t, 3> base_registers = {6, 3, 7};
#endif

Base base_of(std::int64_t number) {
  const auto* found = std::ranges::find(base_registers, number);
  return found == base_registers.end() ? Base::unknown : static_cast<Base>(found - base_registers.begin());
}

struct Bytes {
  Address next, end;

  bool empty() const { return next >= end; }

  template <class Value = std::uint8_t>
  Value take() {
    Value value{};
    if (next + sizeof value <= end) std::memcpy(&value, reinterpret_cast<const void*>(next), sizeof value);
    next += sizeof value;
    return value;
  }
  std::int64_t take_leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    unsigned shift = 0, byte = 0x80;
    for (; (byte & 0x80) != 0 && shift < 56; shift += 7)
      value |= std::uint64_t{(byte = take()) & 0x7fU} << shift;
    return static_cast<std::int64_t>(value) -
           (is_signed && (byte & 0x40) != 0 ? std::int64_t{1} << shift : 0);
  }
  // Without what it is relative to.
  std::uint64_t take_encoded(unsigned encoding) {
    switch (encoding & 7) {
      case DW_EH_PE_uleb128: return take_leb128();
      case DW_EH_PE_udata2: return take<std::uint16_t>();
      case DW_EH_PE_udata4: return take<std::uint32_t>();
      default: return take<std::uint64_t>();
    }
  }
  Bytes take_block() {
    const Address size = take_leb128(), begin = next;
    next += size;
    return {begin, std::min(next, end)};
  }
};

Bytes record_at(Address address) {
  Bytes length{address, address + 4};
  return {address + 4, address + 4 + length.take<std::uint32_t>()};
}

// What the functions of one compilation have in common: DWARF's CIE.
struct Common {
  explicit Common(Bytes record) : instructions(record) {
    Bytes& bytes = instructions;
    bytes.take<std::uint32_t>();
    const unsigned version = bytes.take();
    const std::string_view letters = reinterpret_cast<const char*>(bytes.next);
    bytes.next += letters.size() + 1;
    code_factor = bytes.take_leb128();
    data_factor = bytes.take_leb128(true);
    return_register = version == 1 ? bytes.take() : bytes.take_leb128();
    has_more = letters.starts_with('z');
    Bytes more = has_more ? bytes.take_block() : Bytes{};
    for (const char letter : letters) {
      if (letter == 'R') encoding = more.take();
      if (letter == 'L') more.take();
      if (letter == 'P') more.take_encoded(more.take());
    }
  }

  Bytes instructions;
  std::int64_t code_factor, data_factor, return_register;
  unsigned encoding = DW_EH_PE_absptr;
  bool has_more;
};

// Of expressions, only a register plus an offset is known, perhaps with a load after it.
FramePlace place_in(Bytes& expression) {
  const int number = expression.take() - DW_OP_breg0;
  return {base_of(number), static_cast<std::int32_t>(expression.take_leb128(true))};
}

class Interpreter {
 public:
  Interpreter(const Common& common, std::int64_t offset_in_function)
      : common_(common), left_(offset_in_function) {
    run(common.instructions);
    initial_ = rule_;
  }

  FrameRule run(Bytes bytes) {
    while (!bytes.empty() && left_ >= 0) {
      const unsigned code = bytes.take(), operand = code & 0x3f;
      if (code >= DW_CFA_restore)
        restore(operand);
      else if (code >= DW_CFA_offset)
        save(operand, bytes.take_leb128());
      else if (code >= DW_CFA_advance_loc)
        left_ -= common_.code_factor * operand;
      else if (!follow_frame(code, bytes) && !follow_register(code, bytes))
        return {};
    }
    return rule_;
  }

 private:
  bool follow_frame(unsigned code, Bytes& bytes) {
    FramePlace& stack = rule_.callers_stack;
    const auto offset = [&](bool is_factored) {
      return static_cast<std::int32_t>(bytes.take_leb128(is_factored) *
                                       (is_factored ? common_.data_factor : 1));
    };
    switch (code) {
      case DW_CFA_nop:
      case DW_CFA_GNU_window_save: break;  // on AArch64: the return address is signed
      case DW_CFA_GNU_args_size: bytes.take_leb128(); break;
      case DW_CFA_advance_loc1: left_ -= common_.code_factor * bytes.take(); break;
      case DW_CFA_advance_loc2: left_ -= common_.code_factor * bytes.take<std::uint16_t>(); break;
      case DW_CFA_advance_loc4: left_ -= common_.code_factor * bytes.take<std::uint32_t>(); break;
      case DW_CFA_def_cfa:
      case DW_CFA_def_cfa_sf:
      case DW_CFA_def_cfa_register:
        stack.base = base_of(bytes.take_leb128());
        rule_.is_stack_stored = false;
        if (code != DW_CFA_def_cfa_register) stack.offset = offset(code == DW_CFA_def_cfa_sf);
        break;
      case DW_CFA_def_cfa_offset:
      case DW_CFA_def_cfa_offset_sf: stack.offset = offset(code == DW_CFA_def_cfa_offset_sf); break;
      case DW_CFA_def_cfa_expression: {
        Bytes expression = bytes.take_block();
        stack = place_in(expression);
        rule_.is_stack_stored = !expression.empty();
        if (rule_.is_stack_stored && (expression.take() != DW_OP_deref || !expression.empty()))
          stack.base = Base::unknown;
        break;
      }
      case DW_CFA_remember_state: remembered_.push_back(rule_); break;
      case DW_CFA_restore_state:
        if (remembered_.empty()) return false;
        rule_ = remembered_.back();
        remembered_.pop_back();
        break;
      default: return false;
    }
    return true;
  }

  bool follow_register(unsigned code, Bytes& bytes) {
    const std::int64_t number = bytes.take_leb128();
    FramePlace& place = place_of(rule_, number);
    switch (code) {
      case DW_CFA_offset_extended: save(number, bytes.take_leb128()); break;
      case DW_CFA_offset_extended_sf: save(number, bytes.take_leb128(true)); break;
      case DW_CFA_restore_extended: restore(number); break;
      case DW_CFA_same_value: place = {Base::unchanged}; break;
      case DW_CFA_register:
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf: bytes.take_leb128(); [[fallthrough]];
      case DW_CFA_undefined: place = {Base::unknown}; break;
      case DW_CFA_expression:
      case DW_CFA_val_expression: {
        Bytes expression = bytes.take_block();
        place = place_in(expression);
        if (code != DW_CFA_expression || !expression.empty()) place.base = Base::unknown;
        break;
      }
      default: return false;
    }
    return true;
  }

  FramePlace& place_of(FrameRule& rule, std::int64_t number) {
    const auto index = static_cast<std::size_t>(base_of(number));
    if (number == common_.return_register) return rule.return_address;
    return index < rule.pointers.size() ? rule.pointers[index] : of_other_registers_;
  }
  void save(std::int64_t number, std::int64_t offset) {
    place_of(rule_, number) = {Base::callers_stack, static_cast<std::int32_t>(offset * common_.data_factor)};
  }
  void restore(std::int64_t number) { place_of(rule_, number) = place_of(initial_, number); }

  const Common& common_;
  std::int64_t left_;  // up to the instruction that is asked about
  FrameRule rule_, initial_;
  std::vector<FrameRule> remembered_;
  FramePlace of_other_registers_;
};

}  // namespace

FrameRule frame_rule_at(Address instruction, Address index) {
  struct Entry {
    std::int32_t function, record;
  };
  struct Head {
    std::array<std::uint8_t, 4> form;
    std::int32_t section;
    std::uint32_t entries;
  };
  constexpr std::array<std::uint8_t, 4> every_linkers_form = {
      1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
  const auto* head = reinterpret_cast<const Head*>(index);
  if (!head || head->form != every_linkers_form) return {};
  const std::span table(reinterpret_cast<const Entry*>(head + 1), head->entries);
  const auto offset = static_cast<std::int64_t>(instruction - index);
  const auto after = std::ranges::upper_bound(table, offset, {}, &Entry::function);
  if (after == table.begin()) return {};

  Bytes bytes = record_at(index + after[-1].record);
  const Address link = bytes.next;
  const Common common(record_at(link - bytes.take<std::uint32_t>()));
  bytes.take_encoded(common.encoding);
  const std::int64_t offset_in_function = offset - after[-1].function;
  if (static_cast<std::uint64_t>(offset_in_function) >= bytes.take_encoded(common.encoding)) return {};
  if (common.has_more) bytes.take_block();
  return Interpreter(common, offset_in_function).run(bytes);
}

}  // namespace mpiwhy::interposer
