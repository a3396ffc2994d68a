#include "formats/convert/inspection/binary.hpp"

#include <elfutils/libdwfl.h>

#include <algorithm>

#include "formats/convert/inspection/blas.hpp"
#include "formats/convert/inspection/builds.hpp"
#include "formats/convert/symbols/elf_symbols.hpp"

namespace mpiwhy::formats::convert {
namespace {

Waste instrumentation_named(std::string_view name) {
  if (!name.starts_with('_') && name != "mcount") return Waste::none;
  for (const char* start : {"__asan_", "__tsan_", "__msan_", "__ubsan_", "__hwasan_"}) {
    if (name.starts_with(start)) return Waste::sanitizer;
  }
  for (const char* start : {"mcount", "_mcount", "__fentry__", "__cyg_profile_func_"}) {
    if (name.starts_with(start)) return Waste::profiling;
  }
  return Waste::none;
}

}  // namespace

Binary::Binary(const UnwindTable& table) : table_(table) {
  if (!table.file().module()) return;
  const bool is_tuned = is_tuned_blas(table.file().elf());
  const std::string& path = table.file().path();
  const std::string_view file = std::string_view(path).substr(path.rfind('/') + 1);
  for_each_symbol(table.file().elf(), [&](std::string_view name, const GElf_Sym& symbol) {
    if (name.starts_with("__gcov0.") || name.starts_with("__llvm_gcov_ctr") || name.starts_with("__profc_"))
      counters_[symbol.st_value + symbol.st_size] = symbol.st_value;
    if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    Waste waste = instrumentation_named(name);
    if (waste == Waste::none && !is_tuned) waste = reference_routine_named(name, file);
    if (waste != Waste::none) marked_[symbol.st_value] = waste;
  });
  for_each_slot(table.file().elf(), [&](std::string_view name, std::uint64_t address) {
    if (const Waste waste = instrumentation_named(name); waste != Waste::none) marked_[address] = waste;
  });
}

Waste Binary::waste_of(std::uint64_t start) const {
  const auto found = marked_.find(start);
  return found == marked_.end() ? Waste::none : found->second;
}

// A call into another file goes to a stub, which jumps through a slot.
Waste Binary::instrumentation_at(std::uint64_t target) const {
  constexpr std::uint64_t stub_bytes = 11;
  if (is_of_build(waste_of(target))) return waste_of(target);
  for (const Instruction& one : decode(table_.file().bytes_at(target, stub_bytes), target)) {
    if (one.flow == Instruction::Flow::jump && is_of_build(waste_of(one.target))) return waste_of(one.target);
  }
  return Waste::none;
}

// A stripped file has no names for them. But the runtimes of GCC and of Clang each read a variable, whose
// name stays.
bool Binary::is_coverage_counter(std::uint64_t address) {
  if (const auto array = counters_.upper_bound(address); !counters_.empty())
    return array != counters_.end() && address >= array->second;
  if (!has_coverage_) {
    const std::string_view constants = section_named(table_.file().elf(), ".rodata");
    has_coverage_ = constants.find("GCOV_PREFIX") != std::string_view::npos ||
                    constants.find("LLVM_PROFILE_FILE") != std::string_view::npos;
  }
  return *has_coverage_;
}

void Binary::forget_routines() {
  routines_.clear();
  looks_.clear();
  decoded_instructions_ = 0;
}

std::size_t Binary::held_instructions() const {
  std::size_t steps = 0;
  for (const auto& [start, routine] : routines_) steps += routine.function.loop_steps();
  return decoded_instructions_ + steps * sizeof(Function::Index) / sizeof(Instruction);
}

Binary::Routine* Binary::routine_at(std::uint64_t start, std::size_t room) {
  constexpr std::uint64_t large_function = 8 << 10, largest_function = 1 << 20;
  constexpr std::size_t usual_instruction_bytes = 4, kept_for_small_functions = 30'000;
  if (const auto known = routines_.find(start); known != routines_.end()) return &known->second;
  const std::span code = table_.file().bytes_at(start, std::min(table_.room_of(start), largest_function));
  const bool is_large = code.size() > large_function;
  if ((is_large && ++looks_[start] < 3) ||
      code.size() / usual_instruction_bytes + (is_large ? kept_for_small_functions : 0) > room)
    return nullptr;
  Routine routine{Function(decode(code, start))};
  decoded_instructions_ += routine.function.code().size();
  routine.is_unoptimized = is_unoptimized(routine.function);
  for (const Instruction& one : routine.function.code()) {
    if (counts(one) && is_coverage_counter(one.memory[0].offset)) routine.instrumented = Waste::coverage;
    if (one.flow == Instruction::Flow::call && !marked_.empty() && routine.instrumented == Waste::none)
      routine.instrumented = instrumentation_at(one.target);
  }
  return &routines_.emplace(start, std::move(routine)).first->second;
}

}  // namespace mpiwhy::formats::convert
