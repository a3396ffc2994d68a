#include "interposer/sampling/python.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "formats/journal/hash.hpp"
#include "interposer/host/system.hpp"
#include "interposer/sampling/python_lines.hpp"
#include "interposer/sampling/snapshots.hpp"

namespace mpiwhy::interposer::python {
namespace {

using Pointer = const char*;

// Offsets in CPython's structures, on 64 bits. They stay the same within a minor version.
struct Layout {
  int minor;
  int frame_in_state;
  int frame_in_link;                // -1 if the state points straight at the frame
  int code, previous, instruction;  // in a frame
  int instruction_bytes;            // of a step of `instruction` if that is an int; 0 if it is a pointer
  int file, name, instructions, first_line, lines;  // in a code object
  int ascii_letters;                                // in a string
};
constexpr Layout layouts[] = {{8, 24, -1, 32, 24, 104, 1, 104, 112, 0, 40, 120, 48},
                              {9, 24, -1, 32, 24, 104, 1, 104, 112, 0, 40, 120, 48},
                              {10, 24, -1, 32, 24, 96, 2, 104, 112, 0, 40, 120, 48},
                              {11, 56, 8, 32, 48, 56, 0, 112, 120, 184, 72, 136, 48},
                              {12, 56, 0, 0, 8, 56, 0, 112, 120, 192, 68, 136, 40},
                              {13, 72, -1, 0, 8, 56, 0, 112, 120, 200, 68, 136, 40},
                              {14, 72, -1, 0, 8, 56, 0, 112, 120, 208, 68, 136, 40}};
constexpr int type_in_object = 8, length_in_object = 16, state_in_string = 32, data_in_bytes = 32;
constexpr std::size_t frames_of_a_call = 12, largest_head = 144;

struct Interpreter {
  const Layout* layout = nullptr;
  Pointer code_type = nullptr, string_type = nullptr;
  int (*is_initialized)() = nullptr;
  ThreadState (*own_state)() = nullptr;
} interpreter;

// Both give the bytes at an address, until they are asked again; null if there are none.
struct StillMemory {
  static Pointer at(std::uint64_t address, std::size_t /*bytes*/) {
    return reinterpret_cast<Pointer>(address);
  }
  static std::string text_at(std::uint64_t address, std::size_t bytes) { return {at(address, bytes), bytes}; }
};
struct ChangingMemory {
  Pointer at(std::uint64_t address, std::size_t bytes) {
    const std::size_t copied = copy_own_memory(address, std::as_writable_bytes(std::span(head).first(bytes)));
    return copied == bytes ? head.data() : nullptr;
  }
  static std::string text_at(std::uint64_t address, std::size_t bytes) {
    std::string text(bytes, '\0');
    text.resize(copy_own_memory(address, std::as_writable_bytes(std::span(text))));
    return text;
  }
  alignas(std::uint64_t) std::array<char, largest_head> head;
};

template <class Value = std::uint64_t>
Value field(Pointer object, int offset) {
  return object ? *reinterpret_cast<const Value*>(object + offset) : Value{};
}

template <class Symbol>
bool find_symbol(Symbol& symbol, const char* name) {
  return (symbol = reinterpret_cast<Symbol>(front->find_symbol(name))) != nullptr;
}

template <class Memory, class Visit>
void for_each_frame(ThreadState state, std::size_t most, Visit visit) {
  if (state == 0) return;
  const Layout& layout = *interpreter.layout;
  Memory memory;
  const auto pointer_at = [&](std::uint64_t address) { return field(memory.at(address, sizeof address), 0); };
  std::uint64_t next = pointer_at(state + layout.frame_in_state);
  if (next != 0 && layout.frame_in_link >= 0) next = pointer_at(next + layout.frame_in_link);
  for (std::size_t depth = 0; next != 0 && depth < most; ++depth) {
    constexpr std::uint64_t tag_bits = 3;  // from 3.14
    const Pointer frame = memory.at(next, layout.instruction + sizeof next);
    next = field(frame, layout.previous);
    const std::uint64_t code = field(frame, layout.code) & ~tag_bits;
    if (code == 0) continue;
    visit(Position{code, layout.instruction_bytes > 0
                             ? std::int64_t{field<int>(frame, layout.instruction)} * layout.instruction_bytes
                             : static_cast<std::int64_t>(field(frame, layout.instruction) - code -
                                                         layout.instructions)});
  }
}

// Python's own conversion to UTF-8 would allocate.
template <class Memory>
std::string text_of(std::uint64_t string) {
  constexpr std::uint64_t longest = 1024;
  constexpr unsigned compact_bit = 0x20, ascii_bit = 0x40;
  Memory memory;
  const Pointer head = memory.at(string, state_in_string + sizeof string);
  const auto state = field<std::uint8_t>(head, state_in_string);
  const std::size_t width = state >> 2U & 7U;
  if (field<Pointer>(head, type_in_object) != interpreter.string_type || (state & compact_bit) == 0 ||
      width == 0 || width > sizeof(std::uint32_t))
    return {};
  const int more_if_wide = interpreter.layout->minor >= 12 ? 16 : 24;
  const std::string letters = Memory::text_at(
      string + interpreter.layout->ascii_letters + ((state & ascii_bit) != 0 ? 0 : more_if_wide),
      std::min(field(head, length_in_object), longest) * width);
  std::string bytes;
  for (std::size_t at = 0; at + width <= letters.size(); at += width) {
    std::uint32_t character = 0;
    std::memcpy(&character, &letters[at], width);
    const int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(more == 0 ? character : 0xff80U >> more | character >> 6 * more);
    for (int left = more - 1; left >= 0; --left)
      bytes += static_cast<char>(0x80 | (character >> 6 * left & 0x3f));
  }
  return bytes;
}

// Null for anything else. The allocator puts an address, or 0, in place of a freed object's count of
// references.
template <class Memory>
Pointer living_code(Memory& memory, std::uint64_t address) {
  constexpr int bits_of_a_count = 33;
  const Pointer code = memory.at(address, interpreter.layout->lines + sizeof address);
  const std::uint64_t references = field(code, 0);
  const bool lives =
      std::is_same_v<Memory, StillMemory> || (references != 0 && references >> bits_of_a_count == 0);
  return lives && field<Pointer>(code, type_in_object) == interpreter.code_type ? code : nullptr;
}

template <class Memory>
std::optional<Place> place_in(Position position) {
  constexpr std::uint64_t longest_table = 1 << 20;
  const Layout& layout = *interpreter.layout;
  Memory of_code, of_table;
  const Pointer code = living_code(of_code, position.code);
  if (!code) return std::nullopt;
  const std::uint64_t table = field(code, layout.lines);
  const std::uint64_t bytes = field(of_table.at(table, data_in_bytes), length_in_object);
  const std::int64_t line =
      field<int>(code, layout.first_line) +
      lines_before(position.offset, Memory::text_at(table + data_in_bytes, std::min(bytes, longest_table)),
                   layout.minor);
  Place place{text_of<Memory>(field(code, layout.name)), text_of<Memory>(field(code, layout.file)),
              static_cast<std::uint32_t>(std::max<std::int64_t>(line, 0))};
  // 3.12 puts a shim where C calls Python.
  return place.file.empty() || place.file == "<shim>" ? std::nullopt : std::optional(place);
}

}  // namespace

void find_interpreter() {
  if (interpreter.layout) return;
  const char* (*version)() = nullptr;
  Pointer type_of_types = nullptr;
  if (!find_symbol(version, "Py_GetVersion") || !find_symbol(type_of_types, "PyType_Type") ||
      !find_symbol(interpreter.code_type, "PyCode_Type") ||
      !find_symbol(interpreter.string_type, "PyUnicode_Type") ||
      !find_symbol(interpreter.is_initialized, "Py_IsInitialized") ||
      !find_symbol(interpreter.own_state, "PyGILState_GetThisThreadState"))
    return;
  // Builds without the lock, and those that trace references, begin their objects otherwise.
  if (field<Pointer>(interpreter.code_type, type_in_object) != type_of_types ||
      std::strncmp(version(), "3.", 2) != 0)
    return;
  const Layout* layout = std::ranges::find(layouts, std::atoi(version() + 2), &Layout::minor);
  if (layout == std::end(layouts)) return;
  interpreter.layout = layout;
}

ThreadState own_thread_state() {
  return interpreter.layout && interpreter.is_initialized() != 0 ? interpreter.own_state() : 0;
}

std::uint64_t fingerprint() {
  namespace journal = formats::journal;
  std::uint64_t hash = 0;
  for_each_frame<StillMemory>(own_thread_state(), frames_of_a_call, [&](Position position) {
    hash = journal::mix(journal::mix(hash, position.code), position.offset);
  });
  return hash;
}

std::vector<Place> script_frames() {
  std::vector<Place> frames;
  for_each_frame<StillMemory>(own_thread_state(), frames_of_a_call, [&](Position position) {
    if (auto place = place_in<StillMemory>(position)) frames.push_back(std::move(*place));
  });
  return frames;
}

void capture(ThreadState thread, Positions& positions) {
  positions.count = 0;
  for_each_frame<ChangingMemory>(thread, positions.innermost.size(), [&](Position position) {
    positions.innermost[positions.count++] = position;
  });
}

std::optional<std::uint64_t> identity_of(std::uint64_t code) {
  ChangingMemory memory;
  const Pointer head = living_code(memory, code);
  if (!head) return std::nullopt;
  const Layout& layout = *interpreter.layout;
  std::uint64_t hash = field<std::uint32_t>(head, layout.first_line);
  for (const int part : {layout.file, layout.name, layout.lines})
    hash = formats::journal::mix(hash, field(head, part));
  return hash;
}

// Only code that has lived throughout has kept its names. Any other string may be the program's data.
std::optional<Place> place_of(Position position) {
  const auto before = identity_of(position.code);
  const auto place = before ? place_in<ChangingMemory>(position) : std::nullopt;
  return place && identity_of(position.code) == before ? place : std::nullopt;
}

}  // namespace mpiwhy::interposer::python
