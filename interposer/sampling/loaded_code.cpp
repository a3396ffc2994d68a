#include "interposer/sampling/loaded_code.hpp"

#include <span>
#include <utility>

#include "interposer/storage/ring.hpp"

namespace mpiwhy::interposer {
namespace {

// Empty if no object begins there any more.
std::span<const ElfW(Phdr)> segments_at(Address start) {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(start);
  if (!is_readable(start) || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(start + header->e_phoff), header->e_phnum);
  const Address last_word = start + header->e_phoff + segments.size_bytes() - sizeof(Address);
  return is_readable(start + header->e_phoff) && is_readable(last_word) ? segments : decltype(segments)();
}

}  // namespace

LoadedCode::Known& LoadedCode::known() {
  static Known& known = *new Known;  // never destroyed: MPI may be called from any exit handler
  return known;
}

LoadedCode::LoadedCode(Ring* ring) : ring_(ring) {
  if (!ring || std::exchange(known_.unloads, unloads_) == unloads_) return;
  known_.mappings.clear();
  known_.by_address = {};
}

void LoadedCode::read_mappings() {
  // A task that gets no answer may still run later.
  const auto mappings = std::make_shared<CodeMappings>();
  const auto read = [mappings] {
    *mappings = read_code_mappings();
    return true;
  };
  if (ring_->attached() ? ring_->have_done(read) : read()) known_.mappings = std::move(*mappings);
}

CallingCode LoadedCode::before(Address return_address) {
  if (known_.unloads != unloads_ && !ring_) return {};
  if (const CallingCode* code = known_.by_address.find(return_address)) return *code;
  // A call may be the last instruction of its function.
  std::optional<CallingCode> code = learn(return_address - 1);
  if (!code && !ring_) return {};
  if (!code && is_readable(return_address & ~(sizeof return_address - 1))) {
    read_mappings();
    code = learn(return_address - 1);
  }
  return known_.by_address[return_address] = code.value_or(CallingCode{});
}

// Empty if the mappings are out of date. The C library unloads code too, without a dlclose that we could see;
// so the object itself must confirm them.
std::optional<CallingCode> LoadedCode::learn(Address instruction) {
  const CodeMapping* mapping = mapping_around(known_.mappings, instruction);
  if (!mapping) return std::nullopt;
  if (mapping->file_start == 0) return CallingCode{};
  const std::span segments = segments_at(mapping->file_start);
  const auto segment = [&](unsigned type) { return std::ranges::find(segments, type, &ElfW(Phdr)::p_type); };
  if (segment(PT_LOAD) == segments.end()) return std::nullopt;
  const Address bias = mapping->file_start - (segment(PT_LOAD)->p_vaddr - segment(PT_LOAD)->p_offset);
  const auto has_it = [&](const ElfW(Phdr) & part) {
    return part.p_type == PT_LOAD && instruction - bias - part.p_vaddr < part.p_memsz &&
           bias + part.p_vaddr - part.p_offset == mapping->begin - mapping->file_offset;
  };
  if (std::ranges::none_of(segments, has_it)) return std::nullopt;
  const auto address_of = [&](unsigned type) {
    return segment(type) == segments.end() ? 0 : bias + segment(type)->p_vaddr;
  };

  auto object = std::ranges::find_if(known_.objects, [&](const LoadedObject& other) {
    return other.bias == bias && other.inode == mapping->inode && other.path == mapping->path;
  });
  const DynamicSection symbols(bias, reinterpret_cast<const ElfW(Dyn)*>(address_of(PT_DYNAMIC)));
  if (object == known_.objects.end()) {
    object =
        known_.objects.insert(object, {mapping->path, mapping->inode, bias, symbols, base_name(mapping->path),
                                       journal::ends_call_paths(mapping->path)});
    symbols.for_each_name(DT_SONAME, [&](const char* name) { object->soname = name; });
  }
  object->symbols = symbols;
  return CallingCode{&*object, frame_rule_at(instruction, address_of(PT_GNU_EH_FRAME))};
}

}  // namespace mpiwhy::interposer
