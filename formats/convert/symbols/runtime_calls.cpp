#include "formats/convert/symbols/runtime_calls.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "formats/convert/symbols/elf_symbols.hpp"

namespace mpiwhy::formats::convert {
namespace {

// Each is followed by a distance of 32 bits.
constexpr std::string_view direct_call = "\xe8", call_through_slot = "\xff\x15", direct_jump = "\xe9",
                           jump_through_slot = "\xff\x25";
constexpr std::size_t distance_bytes = 4;

bool is_in_a_gpu_interface(std::string_view name) {
  return std::ranges::any_of(std::array<std::string_view, 6>{"cl", "cu", "cuda", "hip", "nccl", "ze"},
                             [&](std::string_view prefix) {
                               return name.starts_with(prefix) && name.size() > prefix.size() &&
                                      name[prefix.size()] >= 'A' && name[prefix.size()] <= 'Z';
                             }) ||
         name.starts_with("hsa_");
}

}  // namespace

RuntimeCalls::RuntimeCalls(const UnwindTable& table) : table_(table) {
  GElf_Ehdr header{};
  Elf* elf = table.file().module() ? table.file().elf() : nullptr;
  if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64) return;
  for_each_slot(elf, [&](std::string_view name, std::uint64_t address) {
    if (is_in_a_gpu_interface(name)) slots_[address] = name;
  });
  for_each_symbol(elf, [&](std::string_view name, const GElf_Sym& symbol) {
    if (symbol.st_shndx != SHN_UNDEF && is_in_a_gpu_interface(name)) functions_[name] = symbol.st_value;
  });
}

bool RuntimeCalls::defines(std::string_view name, std::uint64_t function) const {
  const auto found = functions_.find(name);
  return found != functions_.end() && found->second == function;
}

std::optional<std::uint64_t> RuntimeCalls::target_of(std::uint64_t instruction,
                                                     std::string_view opcode) const {
  const std::size_t length = opcode.size() + distance_bytes;
  const std::span code = table_.file().bytes_at(instruction, length);
  if (code.size() < length || std::memcmp(code.data(), opcode.data(), opcode.size()) != 0)
    return std::nullopt;
  std::int32_t distance = 0;
  std::memcpy(&distance, &code[opcode.size()], sizeof distance);
  return instruction + length + distance;
}

std::string_view RuntimeCalls::imported_at(std::optional<std::uint64_t> slot) const {
  const auto found = slot ? slots_.find(*slot) : slots_.end();
  return found == slots_.end() ? "" : found->second;
}

// Before its jump a stub may have endbr64, and the jump a prefix.
std::string_view RuntimeCalls::behind_stub(std::uint64_t stub) const {
  for (const std::uint64_t before : {0, 1, 4, 5}) {
    if (const auto slot = target_of(stub + before, jump_through_slot)) return imported_at(slot);
  }
  return {};
}

// A small wrapper may itself end in a jump, and have no frame either.
std::string_view RuntimeCalls::tail_call_in(std::uint64_t function) const {
  constexpr std::uint64_t largest_wrapper = 4096;
  std::set<std::string_view> found;
  const std::uint64_t end = function + std::min(table_.room_of(function), largest_wrapper);
  for (std::uint64_t address = function; address < end; ++address) {
    const auto stub = target_of(address, direct_jump);
    found.insert(stub ? behind_stub(*stub) : imported_at(target_of(address, jump_through_slot)));
  }
  found.erase("");
  return found.size() == 1 ? *found.begin() : "";
}

std::string_view RuntimeCalls::callee_before(std::uint64_t return_address) {
  if (slots_.empty()) return {};
  const auto [entry, is_new] = callees_.try_emplace(return_address);
  std::string_view& name = entry->second;
  if (!is_new) return name;
  const auto called_by = [&](std::string_view opcode) {
    return target_of(return_address - distance_bytes - opcode.size(), opcode);
  };
  const auto target = called_by(direct_call);
  name = target ? behind_stub(*target) : imported_at(called_by(call_through_slot));
  if (target && name.empty()) name = tail_call_in(*target);
  return name;
}

}  // namespace mpiwhy::formats::convert
